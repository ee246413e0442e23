#pragma once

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

using Operand = std::variant<ConstantTensor, Activation>;

/// As ONNX counts its axes: an activation's first is the batch.
Index rank_of(const Operand& operand);

DataType data_type_of(const Operand& operand);

/// What the nodes of one import share.
struct ImportContext {
  Index opset = 0;
  double batch = 0;  ///< The length of the batch axis, or NaN if it is open.
  Budget& budget;
  TensorReader& tensors;
  std::vector<WeightLayer> layers{};
  std::vector<std::string> dropouts{};  ///< The points since the last layer.
  Index row_work = 0;
  Value inexact = 0;  ///< For each row, how many of its integers a float cannot stand for.
};

/// One node, with its inputs. Each accessor throws InputError if the node does not suit it.
struct Call {
  const FileNode& node;
  std::vector<std::optional<Operand>> inputs;
  ImportContext& context;
  std::vector<Operand> later_outputs{};  ///< An op's function returns the first.

  [[nodiscard]] bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  [[nodiscard]] const Operand& operand(std::size_t index) const;
  [[nodiscard]] const ConstantTensor& known(std::size_t index) const;
  [[nodiscard]] const Activation& activation(std::size_t index) const;

  /// An axis of the first input, counted as if a Squeeze had left it its batch axis.
  [[nodiscard]] Index unsqueezed(Index axis) const;

  // Attributes, with their defaults.
  [[nodiscard]] double number(std::string_view name, double usual) const;
  [[nodiscard]] Index integer(std::string_view name, Index usual) const;
  [[nodiscard]] std::vector<Index> integers(std::string_view name,
                                            std::vector<Index> usual = {}) const;
  [[nodiscard]] std::string_view text(std::string_view name, std::string_view usual) const;

  // What old opsets give as an attribute, and new ones as an input.
  [[nodiscard]] std::vector<double> numbers_in(std::size_t index, std::string_view name) const;
  [[nodiscard]] std::vector<Index> integers_in(std::size_t index, std::string_view name) const;
  [[nodiscard]] double number_in(std::size_t index, std::string_view name, double usual) const;
};

/// An ONNX axis counted from the first.
Index axis_among(Index rank, Index axis);

/// The same as an axis of a row, for a tensor of that rank. It must not be the batch axis.
Index row_axis(Index rank, Index axis);

struct OpSpec {
  std::string_view name;
  std::string_view attributes;  ///< Those that it heeds or may ignore, between spaces.
  Operand (*import)(Call&);
};

// Each family has a file.
std::vector<OpSpec> elementwise_ops();
std::vector<OpSpec> layer_ops();
std::vector<OpSpec> pool_ops();
std::vector<OpSpec> reduction_ops();
std::vector<OpSpec> selection_ops();
std::vector<OpSpec> shape_ops();

}  // namespace dubito::onnx
