#pragma once

#include <optional>

#include "dubito/value.h"
#include "onnx/known.h"

namespace dubito::onnx {

/// ONNX's [channels, height, width], in the order that convolutions take.
inline Order channels_last() { return {1, 2, 0}; }

/// A tensor that depends on the input. Its shape is ONNX's without the batch axis, but its elements
/// may be stored in another order. Transposing and reshaping only take note, so that images stay
/// channels last from the input to the dense layers, whose weights then absorb the difference.
class Activation {
 public:
  explicit Activation(const Value& plain);

  /// Axis k of `stored` is axis order[k] of the tensor.
  Activation(Value stored, Order order);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Value& stored() const { return stored_; }

  /// Meaningful only once settled.
  [[nodiscard]] const Order& order() const { return order_; }

  /// Where the tensor's axis is stored, once settled.
  [[nodiscard]] Index stored_axis(Index axis) const;

  /// The same tensor with one stored axis for each of its own, which a reshape may have undone.
  [[nodiscard]] Activation settled() const;

  [[nodiscard]] Value in_order(const Order& order) const;
  [[nodiscard]] Value plain() const;

  /// For each stored element, its position in the tensor.
  [[nodiscard]] std::vector<Index> positions() const;

  [[nodiscard]] bool is_stored_as(const Activation& other) const;

  [[nodiscard]] Activation reshaped(Shape shape) const;
  [[nodiscard]] Activation transposed(const Order& order) const;

  /// Other numbers, stored alike.
  [[nodiscard]] Activation with(Value stored) const;

  /// Set if it is the output of that layer and has no other use, so that a scale or a shift can be
  /// folded into the layer's weights.
  std::optional<std::size_t> layer;

  // The importer sets these after each op.
  DataType type = DataType::float32;  ///< Integers are held in floats.
  bool is_squeezed = false;           ///< In a file for one row, ONNX has dropped its batch axis.

 private:
  /// The shape when the tensor was last settled, to which order_ refers.
  [[nodiscard]] Shape settled_shape() const;

  Value stored_;
  Order order_;
  Shape shape_;
};

}  // namespace dubito::onnx
