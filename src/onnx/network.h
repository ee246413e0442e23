#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/onnx.h"

namespace dubito::onnx {

/// The tensor that a layer's weights or bias came from.
struct Source {
  std::string name;
  std::function<Value(const Value&)>
      restore;  ///< Undoes the layer's layout and what was folded in.
};

/// A prior that owes nothing to the file's weights: Normal(0, weight_scale) for the weights, and
/// Normal(bias_centres, bias_scale) for the bias.
struct FreshPrior {
  double weight_scale = 1;
  double bias_scale = 1;
  std::vector<double> bias_centres{};  ///< One for each output, or none for zeros.
};

/// The trained numbers of a Conv, Gemm or MatMul, laid out as conv2d and matmul take them.
struct WeightLayer {
  std::string name;
  Tensor weights;
  std::optional<Tensor> bias{};
  std::vector<std::string> dropouts{};  ///< The points of dropout between the last layer and it.

  Source weights_source{};
  std::optional<Source> bias_source{};

  /// Set it to learn the layer anew, as nn::dense's are, or under `fresh_prior` if that is set too.
  bool is_fresh = false;
  std::optional<FreshPrior> fresh_prior{};

  [[nodiscard]] Index outputs() const { return weights.shape().back(); }
  [[nodiscard]] Index fan_in() const { return weights.size() / outputs(); }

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
  bool takes_integers = false;

  // Whether nothing but changes of shape comes before the first layer, and after the last.
  bool starts_with_layer = false;
  bool ends_with_layer = false;

  [[nodiscard]] Index weight_count() const;
  [[nodiscard]] std::uint64_t fingerprint() const;  ///< Of the weights.

  /// `end`, which is `output` or `logits`, on the input `x` with the weights as they were trained.
  [[nodiscard]] Value frozen(const Value& end, const Value& x) const;

  /// The same with weights that are sites of the model.
  Value declared(Model& model, const Value& end, const Value& x, const nn::Import& options) const;

  /// `sites`, with those of its layers under the names and in the layouts of their sources.
  [[nodiscard]] std::map<std::string, Value> as_in_source(std::map<std::string, Value> sites) const;
};

/// Whether the file takes doubles, or casts to them.
bool computes_in_double(const std::filesystem::path& path);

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
