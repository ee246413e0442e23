#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/words.h"
#include "dubito/tensor.h"

namespace dubito {

/// Published image sets come as a training part and a test part.
enum class Part { train, test };

inline WordTable<Part> words_of(Part /*any*/) {
  return {{"train", Part::train}, {"test", Part::test}};
}

/// Images of one shape, a byte to each channel of each pixel. The vectors move into Tensors.
struct Images {
  Shape shape{};                       ///< [height, width, channels]
  std::vector<std::uint8_t> pixels{};  ///< [rows, height, width, channels]
  std::vector<std::uint8_t> labels{};  ///< [rows], or empty if the folder has none for this part.
  std::vector<std::string> label_names{};  ///< Empty if the labels are only numbers.

  [[nodiscard]] Index rows() const;
  [[nodiscard]] std::string label_name(std::uint8_t label) const;
};

/// Whether it is a folder of IDX files or CIFAR-10 files.
bool holds_packed_images(const std::filesystem::path& folder);

/// Reads one part of a folder of IDX files or of CIFAR-10 binary files, gzipped or not.
Images read_images(const std::filesystem::path& folder, Part part);

}  // namespace dubito
