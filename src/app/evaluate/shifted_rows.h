#pragma once

#include "app/datasets/examples.h"
#include "data/shifts.h"

namespace dubito {

/// Throws InputError unless the shift can be applied to such data.
void check_shift(Shift shift, const Encoding& encoding);

/// The inputs of some rows under a shift. Every severity scales the same noise, which goes by the
/// key and each row's number, counting from `first_row`. `range` is that of images.
Tensor shifted_inputs(const Tensor& inputs, const Encoding& encoding, PixelRange range, Shift shift,
                      double severity, Key key, Index first_row);

}  // namespace dubito
