#include "onnx/operators/broadcasting.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"

namespace dubito::onnx {
namespace {

Shape with_rank(const Shape& shape, Index rank) {
  return concatenated(Shape(rank - shape.size(), 1), shape);
}

/// Its part for one row, which must be the same for all.
ConstantTensor one_row_of(const ConstantTensor& known, Shape shape, Batch batch, Budget& budget) {
  const Index length = shape[batch.axis];
  const Index inner = batch.inner * element_count(std::span(shape).subspan(batch.axis + 1));
  bool is_alike = length % (batch.rows * batch.inner) == 0;
  std::vector<Index> positions;
  budget.spend(known.numbers.size() / batch.rows);
  for (Index i = 0, size = known.numbers.size(); i < size && is_alike; ++i) {
    const Index row = i / inner % batch.rows;
    if (row == 0) positions.push_back(i);
    is_alike = row == 0 || known.numbers[i] == known.numbers[i - row * inner];
  }
  if (!is_alike && known.with_more_rows && is_whole(known.type)) throw CountsRows();
  if (!is_alike)
    fail("its constant of shape {} differs from row to row of a batch.", to_string(known.shape()));
  shape[batch.axis] /= batch.rows;
  return picked(known, shape, positions);
}

}  // namespace

std::optional<Batch> batch_among(std::span<const Activation> tensors) {
  std::optional<Batch> batch;
  for (const Activation& tensor : tensors) {
    if (!tensor.batch()) continue;
    if (batch && (batch != tensor.batch())) {
      fail("its inputs broadcast in a way that moves the batch axis, but rows must stay apart.");
    }
    batch = tensor.batch();
  }
  return batch;
}

std::vector<Activation> aligned(const std::vector<Operand>& operands, Budget& budget) {
  Index rank = 0;
  for (const Operand& operand : operands) rank = std::max(rank, rank_of(operand));
  std::vector<Activation> tensors;
  tensors.reserve(operands.size());
  for (const Operand& operand : operands)
    tensors.push_back(tensor_of(operand).reshaped(with_rank(whole_shape(operand), rank)));
  const std::optional<Batch> batch = batch_among(tensors);
  Index length = 0;
  for (std::size_t i = 0; i < tensors.size() && batch; ++i) {
    if (!tensors[i].is_data()) {
      if (tensors[i].shape()[batch->axis] == 1) continue;
      const auto known = std::get<ConstantTensor>(folded(operands[i], budget));
      tensors[i] = Activation(one_row_of(known, tensors[i].shape(), *batch, budget));
      continue;
    }
    const Index own = tensors[i].shape()[batch->axis];
    if (length > 0 && length != own)
      fail("its inputs differ along the batch axis, but rows must stay apart.");
    length = own;
  }
  return tensors;
}

Activation elementwise(const std::vector<Operand>& operands, Budget& budget,
                       const Formula& formula) {
  const std::vector<Activation> tensors = aligned(operands, budget);
  const auto rank_size = [](const Activation& tensor) {
    return std::pair(tensor.is_data(), element_count(tensor.shape()));
  };
  const Activation& largest = *std::ranges::max_element(tensors, {}, rank_size);
  const auto is_scalar = [&](const Activation& tensor) {
    return &tensor != &largest && rank_size(tensor) == std::pair(false, Index{1});
  };
  const bool stored_alike = std::ranges::all_of(tensors, [&](const Activation& tensor) {
    return is_scalar(tensor) || tensor.is_stored_as(largest);
  });
  const Activation like = stored_alike ? largest : largest.settled();
  Values values;
  for (const Activation& tensor : tensors) {
    if (is_scalar(tensor)) {
      values.push_back(viewed(tensor.stored(), {}));
    } else {
      values.push_back(stored_alike ? viewed(tensor.stored(), like.stored().shape())
                                    : tensor.in_order(like.order()));
    }
  }
  return stored_alike ? like.with(formula(values)) : like.resized(formula(values));
}

ConstantTensor along(std::vector<double> numbers, Index axis, Index rank) {
  Shape shape(rank, 1);
  shape[axis] = std::ssize(numbers);
  return {Tensor(shape, std::move(numbers))};
}

std::vector<double> counting(Index count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace dubito::onnx
