#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "onnx/activation.h"
#include "onnx/file/file.h"
#include "onnx/file/tensor_reader.h"
#include "onnx/network.h"

namespace dubito::onnx {

/// An op is written once, on Activations. The importer computes at once what owes nothing to data.
using Operand = std::variant<ConstantTensor, Activation>;

Shape whole_shape(const Operand& operand);
Index rank_of(const Operand& operand);
DataType data_type_of(const Operand& operand);
Activation tensor_of(const Operand& operand);

/// The numbers, if they owe nothing to the data.
Operand folded(const Operand& operand, Budget& budget);

/// What the nodes of one import share.
struct ImportContext {
  Index opset = 0;
  bool has_open_batch = false;
  Budget& budget;
  TensorReader& tensors;
  /// The outputs of a subgraph for those inputs.
  std::function<std::vector<Operand>(const Graph&, const std::vector<Operand>&)> run{};
  Index depth = 0;  ///< Of subgraphs.

  std::vector<WeightLayer> layers{};
  /// A node that a loop comes back to has the layer that it had.
  std::map<const FileNode*, std::size_t> layer_of_node{};
  std::vector<std::vector<Operand>> sequences{};  ///< An operand holds its number among these.
  std::vector<std::string> dropouts{};            ///< The points since the last layer.
  Index row_work = 0;
  Value inexact = 0;  ///< For each row, how many of its integers a float cannot stand for.
  bool had_training_mode = false;

  void add_work(Index outputs, Index each);
};

/// One node, with its inputs. Each accessor throws InputError if the node does not suit it.
struct Call {
  const FileNode& node;
  std::vector<std::optional<Operand>> inputs;
  ImportContext& context;
  std::vector<Operand> later_outputs{};  ///< An op's function returns the first.

  [[nodiscard]] bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  [[nodiscard]] bool is_known(std::size_t index) const;
  [[nodiscard]] bool wants(std::size_t output) const {
    return output < node.outputs.size() && !node.outputs[output].empty();
  }
  [[nodiscard]] const Operand& operand(std::size_t index) const;
  [[nodiscard]] std::vector<Operand> operands() const;
  [[nodiscard]] const ConstantTensor& known(std::size_t index) const;
  [[nodiscard]] Activation tensor(std::size_t index) const;

  // Attributes, with their defaults.
  [[nodiscard]] double number(std::string_view name, double usual) const;
  [[nodiscard]] Index integer(std::string_view name, Index usual) const;
  [[nodiscard]] std::vector<Index> integers(std::string_view name,
                                            std::vector<Index> usual = {}) const;
  [[nodiscard]] std::string_view text(std::string_view name, std::string_view usual) const;
  /// The position of the attribute's text among `words`, whose first is the default.
  [[nodiscard]] std::size_t choice(std::string_view name,
                                   std::initializer_list<std::string_view> words) const;
  [[nodiscard]] const Graph& graph(std::string_view name) const;

  // What old opsets give as an attribute, and new ones as an input.
  [[nodiscard]] std::vector<double> numbers_in(std::size_t index, std::string_view name) const;
  [[nodiscard]] std::vector<Index> integers_in(std::size_t index, std::string_view name) const;
  [[nodiscard]] double number_in(std::size_t index, std::string_view name, double usual) const;

  /// Hands on all the outputs.
  Operand give(std::vector<Operand> outputs);
};

struct OpSpec {
  std::string_view name;
  std::string_view attributes;  ///< Those that it heeds or may ignore, between spaces.
  Operand (*import)(Call&);
};

// Each family has a file.
std::vector<OpSpec> attention_ops();
std::vector<OpSpec> control_ops();
std::vector<OpSpec> convolution_ops();
std::vector<OpSpec> elementwise_ops();
std::vector<OpSpec> gathering_ops();
std::vector<OpSpec> normalisation_ops();
std::vector<OpSpec> pool_ops();
std::vector<OpSpec> product_ops();
std::vector<OpSpec> recurrent_ops();
std::vector<OpSpec> reduction_ops();
std::vector<OpSpec> resizing_ops();
std::vector<OpSpec> selection_ops();
std::vector<OpSpec> shape_ops();

}  // namespace dubito::onnx
