#include "onnx/activation.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/ops.h"

namespace dubito::onnx {
namespace {

Order inverse(const Order& order) {
  Order result(order.size());
  for (Index k = 0; k < std::ssize(order); ++k) result[order[k]] = k;
  return result;
}

/// Axes of length 1 can be put anywhere for free.
Order long_axes(Order order, const Shape& shape) {
  std::erase_if(order, [&](Index axis) { return shape[axis] == 1; });
  return order;
}

/// Axis k of the result is axis order[k] of `x`. Runs of axes move to the end, a transposition
/// each.
Value permute(Value x, const Order& order) {
  const Shape shape = x.shape();
  Order now = long_axes(plain_order(shape.size()), shape);
  const Order wanted = long_axes(order, shape);
  const auto size = [&](auto first, auto last) {
    return element_count(reordered(shape, {first, last}));
  };
  for (auto next = std::is_sorted_until(wanted.begin(), wanted.end()); next != wanted.end();) {
    const auto first = std::ranges::find(now, *next);
    const auto [last, after] = std::mismatch(first, now.end(), next, wanted.end());
    x = transpose(reshape(x, {size(now.begin(), first), size(first, last), size(last, now.end())}));
    std::rotate(first, last, now.end());
    next = after;
  }
  return reshape(x, reordered(shape, order));
}

}  // namespace

Activation::Activation(const Value& plain) : Activation(plain, plain_order(plain.shape().size())) {}

Activation::Activation(Value stored, Order order)
    : stored_(std::move(stored)), order_(std::move(order)), shape_(settled_shape()) {}

Shape Activation::settled_shape() const { return reordered(stored_.shape(), inverse(order_)); }

Index Activation::stored_axis(Index axis) const { return inverse(order_)[axis]; }

Activation Activation::settled() const {
  const Shape before = settled_shape();
  if (before == shape_) return {stored_, order_};
  const Order old_axes = long_axes(plain_order(before.size()), before);
  const Order new_axes = long_axes(plain_order(shape_.size()), shape_);
  if (reordered(before, old_axes) != reordered(shape_, new_axes)) {
    return Activation(reshape(permute(stored_, inverse(order_)), shape_));
  }
  // Only axes of length 1 came or went, so no element need move.
  Order order = plain_order(shape_.size());
  std::erase_if(order, [&](Index axis) { return shape_[axis] != 1; });
  for (const Index axis : long_axes(order_, before)) {
    order.push_back(new_axes[std::ranges::find(old_axes, axis) - old_axes.begin()]);
  }
  return {reshape(stored_, reordered(shape_, order)), order};
}

Value Activation::in_order(const Order& order) const {
  const Activation tensor = settled();
  return permute(tensor.stored_, reordered(inverse(tensor.order_), order));
}

Value Activation::plain() const { return in_order(plain_order(shape_.size())); }

std::vector<Index> Activation::positions() const { return positions_of(settled_shape(), order_); }

bool Activation::is_stored_as(const Activation& other) const {
  return shape_ == other.shape_ && order_ == other.order_ &&
         stored_.shape() == other.stored_.shape();
}

Activation Activation::reshaped(Shape shape) const {
  if (element_count(shape) != element_count(shape_)) {
    fail("it cannot give a row of shape {} the shape {}: rows must stay apart.", to_string(shape_),
         to_string(shape));
  }
  Activation result = with(stored_);
  result.shape_ = std::move(shape);
  return result;
}

Activation Activation::transposed(const Order& order) const {
  const Activation tensor = settled();
  return {tensor.stored_, reordered(inverse(order), tensor.order_)};
}

Activation Activation::with(Value stored) const {
  Activation result = *this;
  result.stored_ = std::move(stored);
  result.layer.reset();
  return result;
}

}  // namespace dubito::onnx
