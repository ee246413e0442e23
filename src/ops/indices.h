#pragma once

#include <span>

#include "dubito/value.h"

namespace dubito {

/// A gather gives NaN for an index outside its table. If `results` hold a NaN and the rows of
/// `data` lead one of the outputs' gathers to such an index, throws InputError naming the input.
void refuse_missing_entries(std::span<const Tensor> results, std::span<const Value> outputs,
                            const Data& data);

}  // namespace dubito
