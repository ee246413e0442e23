#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dubito/tensor.h"
#include "readers/arrays/npy_header.h"

namespace dubito {

/// An array in C order, whatever order its file had.
struct NpyArray {
  enum class Kind { integers, reals, text };

  Kind kind = Kind::reals;  ///< As the file had it. Booleans count as integers.
  Shape shape{};

  /// Unless it is text: uint8 for bytes and booleans, float32 where that is exact, else float64.
  Tensor numbers{};
  std::vector<std::string> text{};
};

/// Reads the .npy format, versions 1 to 3. Where it can, the result is a view of `bytes`, which
/// `owner` must keep alive. Throws InputError with a message that begins with `name`.
NpyArray parse_npy(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                   const std::string& name);

/// The same, from just the data that a checked header describes.
NpyArray decode_npy(std::span<const std::byte> data, const NpyHeader& header,
                    std::shared_ptr<const void> owner);

}  // namespace dubito
