#include "onnx/known.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/fail.h"
#include "core/shape.h"

namespace dubito::onnx {
namespace {

template <class T>
Tensor picked_as(const Tensor& tensor, Shape shape, std::span<const Index> positions) {
  const std::span<const T> source = tensor.values<T>();
  std::vector<T> values(positions.size());
  std::ranges::transform(positions, values.begin(), [&](Index i) { return source[i]; });
  return {std::move(shape), std::move(values)};
}

}  // namespace

Order plain_order(std::size_t count) {
  Order order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<double> ConstantTensor::doubles() const {
  std::vector<double> values(numbers.size());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = numbers[i];
  return values;
}

void Budget::spend(Index elements) {
  if (elements > left_) fail("it asks for far more numbers than the file holds.");
  left_ -= elements;
}

Index whole_number(double number) {
  constexpr double largest = 1 << 30;
  if (number != std::floor(number)) fail("it has {} where it needs a whole number.", number);
  return static_cast<Index>(std::clamp(number, -largest, largest));
}

std::vector<Index> positions_of(const Shape& shape, const Order& order) {
  if (element_count(shape) == 0) return {};
  std::vector<Index> positions{0};
  positions.reserve(element_count(shape));
  for (const Index axis : std::views::reverse(order)) {
    const Index stride = element_count(std::span(shape).subspan(axis + 1));
    const Index inner = std::ssize(positions);
    for (Index i = 0; i < inner * (shape[axis] - 1); ++i) {
      positions.push_back(positions[i] + stride);
    }
  }
  return positions;
}

ConstantTensor picked(const ConstantTensor& known, Shape shape, std::span<const Index> positions) {
  const auto pick =
      known.numbers.type() == ElementType::float32 ? picked_as<float> : picked_as<double>;
  return {pick(known.numbers, std::move(shape), positions), known.type};
}

ConstantTensor permuted(const ConstantTensor& known, const Order& order, Budget& budget) {
  budget.spend(known.numbers.size());
  return picked(known, reordered(known.shape(), order), positions_of(known.shape(), order));
}

Index axis_among(Index rank, Index axis) {
  if (axis < -rank || axis >= rank) fail("it names axis {} of a tensor with {} axes.", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

ConstantTensor list_of(std::vector<double> numbers, DataType type) {
  const Shape shape{std::ssize(numbers)};
  return {Tensor(shape, std::move(numbers)), type};
}

Shape reordered(const Shape& list, const Order& order) {
  Shape result;
  for (const Index position : order) result.push_back(list[position]);
  return result;
}

}  // namespace dubito::onnx
