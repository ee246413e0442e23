#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string_view>

#include "core/io/files.h"
#include "onnx/known.h"

namespace dubito::onnx {

/// Decodes a model's tensors, from its own bytes or from data files in its folder.
class TensorReader {
 public:
  /// With no folder, a tensor that is stored outside the model is refused.
  TensorReader(std::optional<std::filesystem::path> folder, Budget& budget)
      : folder_(std::move(folder)), budget_(budget) {}

  /// Takes a TensorProto. Throws InputError if it is malformed or does not hold numbers.
  ConstantTensor read(std::string_view message);

 private:
  std::string_view external_bytes(std::string_view message);
  std::string_view file_named(std::string_view location);

  std::optional<std::filesystem::path> folder_;
  Budget& budget_;
  std::map<std::filesystem::path, MappedFile> files_;
};

inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace dubito::onnx
