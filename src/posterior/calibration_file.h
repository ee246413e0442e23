#pragma once

#include <optional>

#include "posterior/contents.h"
#include "storage/safetensors.h"

/// The calibration's part of a .dubito file.
namespace dubito {

void pack_calibration(const Calibration& calibration, TensorFile& file);

/// Throws InputError unless the file's calibration, if it has one, suits the outcome.
std::optional<Calibration> unpack_calibration(const TensorFile& file,
                                              const std::optional<Outcome>& outcome);

}  // namespace dubito
