#pragma once

#include <optional>

#include "dubito/value.h"
#include "onnx/known.h"

namespace dubito::onnx {

/// Where a tensor has its rows. Attention merges them with its heads or its tokens, so the axis
/// that holds them is [outer][rows][inner].
struct Batch {
  Index axis = 0;
  Index rows = 1;
  Index inner = 1;

  bool operator==(const Batch&) const = default;
};

/// A tensor as a graph computes it. Its shape is the one that ONNX would give it in a batch of one
/// row, but its elements may be stored in another order. Transposing and reshaping only take note,
/// so that images stay channels last from the input to the dense layers, whose weights then absorb
/// the difference.
class Activation {
 public:
  explicit Activation(const Value& plain, std::optional<Batch> batch = {});
  /// Axis k of `stored` is axis order[k] of the tensor.
  Activation(Value stored, Order order, std::optional<Batch> batch = {});
  explicit Activation(const ConstantTensor& known);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index rank() const { return std::ssize(shape_); }
  /// With all the rows of the batch, as the file's arithmetic of shapes sees it.
  [[nodiscard]] Shape whole_shape() const;
  /// None for a constant, or in a file for one row.
  [[nodiscard]] const std::optional<Batch>& batch() const { return batch_; }
  [[nodiscard]] bool is_data() const { return stored_.per_row(); }
  /// An axis counted from the first. Throws InputError if it holds the rows.
  [[nodiscard]] Index row_axis(Index axis) const;

  /// Its own axes mean nothing until the tensor is settled.
  [[nodiscard]] const Value& stored() const { return stored_; }
  [[nodiscard]] const Order& order() const { return order_; }
  [[nodiscard]] Index stored_axis(Index axis) const;
  /// The same tensor with one stored axis for each of its own, which a reshape may have undone.
  [[nodiscard]] Activation settled() const;
  [[nodiscard]] Value in_order(const Order& order) const;
  [[nodiscard]] Value plain() const;
  /// For each stored element, its position in the tensor.
  [[nodiscard]] std::vector<Index> positions() const;
  [[nodiscard]] bool is_stored_as(const Activation& other) const;

  /// A row with no batch axis, as one of so many along a new first axis.
  [[nodiscard]] Activation in_batch(Index rows) const;
  [[nodiscard]] Activation reshaped(const Shape& whole) const;
  [[nodiscard]] Activation transposed(const Order& order) const;
  /// Other numbers, stored alike.
  [[nodiscard]] Activation with(Value stored) const;
  /// The same for a settled tensor, whose axes may now have other lengths.
  [[nodiscard]] Activation resized(Value stored) const;

  /// Set if it is the output of that layer and has no other use, so that a scale or a shift can be
  /// folded into the layer's weights.
  std::optional<std::size_t> layer;
  DataType type = DataType::float32;  ///< Integers are held in floats.

 private:
  Value stored_;
  Order order_;
  Shape settled_shape_;  ///< To which order_ refers.
  Shape shape_;
  std::optional<Batch> batch_;
};

/// `x` in another shape. It looks through earlier reshapes, which would keep ops from fusing.
Value viewed(const Value& x, const Shape& shape);

}  // namespace dubito::onnx
