#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/onnx.h"
#include "encoding/named_inputs.h"

namespace dubito::onnx {

/// The tensor that a layer's weights or bias came from.
struct Source {
  std::string name;
  std::function<Value(const Value&)>
      restore;              ///< Undoes the layer's layout and what was folded in.
  bool is_guessed = false;  ///< From its module, since the file has the weights under no name.
};

/// A prior that owes nothing to the file's weights: Normal(0, weight_scale) for the weights, and
/// Normal(bias_centres, bias_scale) for the bias.
struct FreshPrior {
  double weight_scale = 1;
  double bias_scale = 1;
  std::vector<double> bias_centres{};  ///< One for each output, or none for zeros.
  bool starts_at_weights = false;      ///< The layer's own, and not at the prior's centre.
};

/// The trained numbers of a layer, laid out as conv2d, matmul or gather takes them.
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
  bool is_embedding = false;

  [[nodiscard]] Index outputs() const { return weights.shape().back(); }
  [[nodiscard]] Index fan_in() const { return weights.size() / outputs(); }

  // Its variables in a Network's graph.
  [[nodiscard]] std::string weights_name() const { return name + ".weight"; }
  [[nodiscard]] std::string bias_name() const { return name + ".bias"; }
};

/// An imported graph, for rows of one shape. Its input and its weights are variables.
struct Network {
  static constexpr const char* input_name = ":input";
  static constexpr const char* centre_name = ":centre";

  std::vector<WeightLayer> layers;
  Value output;
  std::optional<Value> logits{};   ///< What feeds a final Softmax, LogSoftmax or Sigmoid.
  bool ends_with_softmax = false;  ///< And not a Sigmoid.
  Index row_work = 0;              ///< About how many multiply-adds a row takes.
  bool takes_integers = false;

  // Whether nothing but changes of shape comes before the first layer, and after the last.
  bool starts_with_layer = false;
  bool ends_with_layer = false;
  bool had_training_mode = false;  ///< In a BatchNormalization, which takes no notice of it.
  std::optional<Tensor> feature_centre{};  ///< What a new head takes off its features.

  [[nodiscard]] Index weight_count() const;
  [[nodiscard]] std::uint64_t fingerprint() const;  ///< Of the weights.

  /// `end`, which is `output` or `logits`, on the input `x` with the weights as they were trained.
  [[nodiscard]] Value frozen(const Value& end, const Value& x) const;

  /// The same with weights that are sites of the model.
  Value declared(Model& model, const Value& end, const Value& x, const nn::Import& options) const;

  /// `sites`, with those of its layers under the names and in the layouts of their sources.
  [[nodiscard]] std::map<std::string, Value> as_in_source(std::map<std::string, Value> sites) const;
};

/// What a network is given.
struct Feed {
  Shape row{};                       ///< Of the one variable that holds it all.
  std::vector<NamedInput> inputs{};  ///< Packed in that, unless it is the only input itself.
  std::optional<Index> length{};     ///< Only so many tokens of the padded ones are read.
  std::string output{};              ///< As nn::Import's.
};

/// Imports a model's bytes, with no feed for the packed inputs that it declares. Data files are
/// looked for in `folder`. Throws InputError, and nothing else, for bad bytes.
Network import_bytes(std::span<const std::byte> bytes, std::optional<Feed> feed = {},
                     const std::optional<std::filesystem::path>& folder = {});

Network import_file(const std::filesystem::path& path, const Feed& feed);

/// Whether rows of three axes look like [channels, height, width], as PyTorch's arrays are.
bool has_channels_first(const Shape& image);

/// What a file asks for.
struct Signature {
  std::vector<NamedInput> inputs{};  ///< A length that it leaves open is 0.
  bool computes_in_double = false;   ///< It takes doubles, or casts to them.
  bool embeds = false;               ///< It takes integers, and has a table to look them up in.
};

/// It reads no weights, but throws as import_file does for a file that is broken or has an
/// unsupported op.
Signature signature_of(const std::filesystem::path& path, const std::string& output = "");

}  // namespace dubito::onnx
