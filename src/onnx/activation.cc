#include "onnx/activation.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/ops.h"
#include "graph/op.h"

namespace dubito::onnx {
namespace {

Order inverse(const Order& order) {
  Order result(order.size());
  for (Index k = 0; k < std::ssize(order); ++k) result[order[k]] = k;
  return result;
}

Order long_axes(Order order, const Shape& shape) {
  std::erase_if(order, [&](Index axis) { return shape[axis] == 1; });
  return order;
}

/// The order in which the axes of `after` are stored if no element moves. There is none if a new
/// axis spans old ones that are not neighbours in memory.
std::optional<Order> order_in_place(const Shape& before, const Order& order, const Shape& after) {
  const Order old_axes = long_axes(plain_order(before.size()), before);
  const Order new_axes = long_axes(plain_order(after.size()), after);
  const Order stored = long_axes(order, before);
  std::vector<Order> runs(stored.size());
  for (auto from = old_axes.begin(), to = new_axes.begin(); from != old_axes.end();) {
    auto place = std::ranges::find(stored, *from);
    Order& run = runs[place - stored.begin()];
    Index taken = before[*from++];
    for (Index given = 1; given != taken;) {
      if (given < taken) {
        run.push_back(*to);
        given *= after[*to++];
      } else if (++place != stored.end() && *place == *from) {
        taken *= before[*from++];
      } else {
        return std::nullopt;
      }
    }
  }
  Order result = plain_order(after.size());
  std::erase_if(result, [&](Index axis) { return after[axis] != 1; });
  for (const Order& run : runs) result.insert(result.end(), run.begin(), run.end());
  return result;
}

/// Where the rows are in `whole`, if a row's elements come in stretches of `inner`.
Batch batch_within(const Shape& whole, Index rows, Index inner) {
  Index axis = std::ssize(whole) - 1;
  for (; inner % whole[axis] == 0; --axis) inner /= whole[axis];
  if (whole[axis] % (inner * rows) != 0)
    fail("it reshapes the batch axis, but rows must stay apart.");
  return {axis, rows, inner};
}

}  // namespace

Value viewed(const Value& x, const Shape& shape) {
  const Node& node = Node::of(x);
  return node.op->name == "reshape" && x.shape() != shape ? viewed(node.inputs[0], shape)
                                                          : reshape(x, shape);
}

Activation::Activation(const Value& plain, std::optional<Batch> batch)
    : Activation(plain, plain_order(plain.shape().size()), batch) {}

Activation::Activation(Value stored, Order order, std::optional<Batch> batch)
    : stored_(std::move(stored)),
      order_(std::move(order)),
      settled_shape_(reordered(stored_.shape(), inverse(order_))),
      shape_(settled_shape_),
      batch_(batch) {}

Activation::Activation(const ConstantTensor& known) : Activation(Value(known.numbers)) {
  type = known.type;
}

Shape Activation::whole_shape() const {
  Shape whole = shape_;
  if (batch_) whole[batch_->axis] *= batch_->rows;
  return whole;
}

Index Activation::row_axis(Index axis) const {
  axis = axis_among(rank(), axis);
  if (batch_ && axis == batch_->axis) {
    fail(
        "it acts along the batch axis, but rows must stay apart. If that is batch normalisation in "
        "training mode, call eval() before exporting.");
  }
  return axis;
}

Index Activation::stored_axis(Index axis) const { return inverse(order_)[axis]; }

Activation Activation::settled() const {
  const auto order =
      settled_shape_ == shape_ ? order_ : order_in_place(settled_shape_, order_, shape_);
  if (order) return {viewed(stored_, reordered(shape_, *order)), *order, batch_};
  const Value moved = permute(viewed(stored_, reordered(settled_shape_, order_)), inverse(order_));
  return Activation(viewed(moved, shape_), batch_);
}

Value Activation::in_order(const Order& order) const {
  const Activation tensor = settled();
  const Value moved = permute(tensor.stored_, reordered(inverse(tensor.order_), order));
  return viewed(moved, moved.shape());
}

Value Activation::plain() const { return in_order(plain_order(shape_.size())); }

std::vector<Index> Activation::positions() const { return positions_of(settled_shape_, order_); }

bool Activation::is_stored_as(const Activation& other) const {
  return shape_ == other.shape_ && batch_ == other.batch_ &&
         settled_shape_ == other.settled_shape_ &&
         long_axes(order_, settled_shape_) == long_axes(other.order_, settled_shape_);
}

Activation Activation::in_batch(Index rows) const {
  Activation result = reshaped(concatenated({1}, shape_));
  if (rows > 1) result.batch_ = Batch{.rows = rows};
  return result;
}

Activation Activation::reshaped(const Shape& whole) const {
  if (element_count(whole) != element_count(whole_shape()))
    fail("it cannot give {} the shape {}.", to_string(whole_shape()), to_string(whole));
  Activation result = with(stored_);
  result.shape_ = whole;
  if (!batch_) return result;
  const Index inner = batch_->inner * element_count(std::span(shape_).subspan(batch_->axis + 1));
  result.batch_ = batch_within(whole, batch_->rows, inner);
  result.shape_[result.batch_->axis] /= batch_->rows;
  return result;
}

Activation Activation::transposed(const Order& order) const {
  const Activation tensor = settled();
  std::optional<Batch> batch = batch_;
  if (batch) batch->axis = inverse(order)[batch->axis];
  return {tensor.stored_, reordered(inverse(order), tensor.order_), batch};
}

Activation Activation::with(Value stored) const {
  Activation result = *this;
  result.stored_ = std::move(stored);
  result.layer.reset();
  return result;
}

Activation Activation::resized(Value stored) const { return {std::move(stored), order_, batch_}; }

}  // namespace dubito::onnx
