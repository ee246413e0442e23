#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/onnx.h"

namespace dubito::onnx {

/// The trained numbers of a Conv, Gemm or MatMul, laid out as conv2d and matmul take them.
struct WeightLayer {
  std::string name;
  Tensor weights;
  std::optional<Tensor> bias{};
  std::vector<std::string> dropouts{};  ///< The points of dropout between the last layer and it.

  // Its variables in a Network's graph.
  [[nodiscard]] std::string weights_name() const { return name + ".weight"; }
  [[nodiscard]] std::string bias_name() const { return name + ".bias"; }
};

/// An imported graph, for rows of one shape. Its input and its weights are variables.
struct Network {
  static constexpr const char* input_name = ":input";

  std::vector<WeightLayer> layers;
  Value output;
  std::optional<Value> logits;  ///< What feeds a final Softmax, LogSoftmax or Sigmoid.
  Index row_work = 0;           ///< About how many multiply-adds a row takes.

  [[nodiscard]] Index weight_count() const;
  [[nodiscard]] std::uint64_t fingerprint() const;  ///< Of the weights.

  /// `end`, which is `output` or `logits`, on the input `x` with the weights as they were trained.
  [[nodiscard]] Value frozen(const Value& end, const Value& x) const;

  /// The same with weights that are sites of the model.
  Value declared(Model& model, const Value& end, const Value& x, const nn::Import& options) const;
};

/// Imports a model's bytes for rows of the given shape, or with none for those that it declares.
/// Data files are looked for in `folder`. Throws InputError, and nothing else, for bad bytes.
Network import_bytes(std::span<const std::byte> bytes, const std::optional<Shape>& row = {},
                     const std::optional<std::filesystem::path>& folder = {});

Network import_file(const std::filesystem::path& path, const Shape& row);

/// Whether rows of three axes look like [channels, height, width], as PyTorch's arrays are.
bool has_channels_first(const Shape& image);

/// The shape of a row of the file's input, unless it leaves a length open. It reads no weights, but
/// throws as import_file does for a file that is broken or has an unsupported op.
std::optional<Shape> declared_rows(const std::filesystem::path& path);

}  // namespace dubito::onnx
