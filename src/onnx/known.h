#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dubito/tensor.h"
#include "onnx/file/data_type.h"

namespace dubito::onnx {

/// Axes, in the order in which to take them.
using Order = std::vector<Index>;

/// 0, 1, ..., count - 1.
Order plain_order(std::size_t count);

/// A tensor that does not depend on the input: weights, or the arithmetic of shapes.
struct ConstantTensor {
  Tensor numbers;
  DataType type = DataType::float32;
  /// What it would be in a batch of one more row, if that is open and it would differ.
  std::shared_ptr<const ConstantTensor> with_more_rows{};

  [[nodiscard]] const Shape& shape() const { return numbers.shape(); }
  [[nodiscard]] std::vector<double> doubles() const;
};

/// Bounds the numbers that an import makes by the size of its files, so that a few hostile bytes
/// cannot ask for all memory.
class Budget {
 public:
  void grant_for(std::size_t file_bytes) { left_ += 4 * static_cast<Index>(file_bytes); }

  /// Throws InputError if there is too little left.
  void spend(Index elements);

 private:
  Index left_ = Index{1} << 26;
};

/// `number` as an integer, of which a huge one is clamped. Throws InputError if it is none.
Index whole_number(double number);

/// For each element of `shape` with its axes taken in `order`, where it was before.
std::vector<Index> positions_of(const Shape& shape, const Order& order);

/// The elements at `positions`, as `shape`.
ConstantTensor picked(const ConstantTensor& known, Shape shape, std::span<const Index> positions);

ConstantTensor permuted(const ConstantTensor& known, const Order& order, Budget& budget);

/// An ONNX axis counted from the first.
Index axis_among(Index rank, Index axis);

/// A constant with one axis.
ConstantTensor list_of(std::vector<double> numbers, DataType type = DataType::float32);

/// The entries of `list` that `order` names.
Shape reordered(const Shape& list, const Order& order);

}  // namespace dubito::onnx
