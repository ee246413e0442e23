// Constants, and ops that give a tensor another shape.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/ops.h"
#include "onnx/call.h"
#include "onnx/operators/elementwise.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

/// An operand's shape with 1 for a batch axis, so that one rule serves both kinds.
Shape whole_shape(const Operand& operand) {
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) return known->shape();
  return concatenated({1}, std::get<Activation>(operand).shape());
}

Operand with_shape(const Operand& operand, const Shape& shape) {
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) {
    if (element_count(shape) != known->numbers.size()) {
      fail("it cannot give {} the shape {}.", to_string(known->shape()), to_string(shape));
    }
    return ConstantTensor{reshaped(known->numbers, shape)};
  }
  if (shape.empty() || shape[0] != 1) {
    fail("it reshapes the batch axis, but rows must stay apart.");
  }
  return std::get<Activation>(operand).reshaped(without_first_axis(shape));
}

ConstantTensor list_of(std::vector<double> numbers, DataType type) {
  const Shape shape{std::ssize(numbers)};
  return {Tensor(shape, std::move(numbers)), type};
}

Operand constant(Call& call) {
  if (call.node.attributes.size() != 1) fail("it must have one value.");
  const auto& [name, value] = *call.node.attributes.begin();
  if (value.tensor) return call.context.tensors.read(*value.tensor);
  const DataType type = name.starts_with("value_int") ? DataType::int64 : DataType::float32;
  if (name.ends_with('s')) return list_of(value.numbers, type);
  return ConstantTensor{Tensor({}, std::vector{call.number(name, 0)}), type};
}

Operand filled(Call& call) {
  const auto value = call.node.attributes.find("value");
  const bool given = value != call.node.attributes.end() && value->second.tensor;
  const ConstantTensor fill =
      given ? call.context.tensors.read(*value->second.tensor) : list_of({0}, DataType::float32);
  if (fill.numbers.size() != 1) fail("its value must be one number.");
  const Shape shape = call.integers_in(0, "");
  call.context.budget.spend(element_count(shape));
  return ConstantTensor{Tensor(shape, std::vector(element_count(shape), fill.numbers[0])),
                        fill.type};
}

Operand shape_of(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  std::vector<double> lengths(shape.begin(), shape.end());
  if (std::holds_alternative<Activation>(call.operand(0))) lengths[0] = call.context.batch;
  lengths.erase(lengths.begin(), lengths.begin() + call.unsqueezed(0));
  const Index rank = std::ssize(lengths);
  const auto place = [&](Index axis) {
    return std::clamp<Index>(axis + (axis < 0 ? rank : 0), 0, rank);
  };
  const Index start = place(call.integer("start", 0));
  const Index end = std::max(start, place(call.integer("end", rank)));
  return list_of({lengths.begin() + start, lengths.begin() + end}, DataType::int64);
}

/// Rounding to the other types follows every op.
Operand cast_to(const Call& call, DataType type) {
  if (type != DataType::truth) return call.operand(0);
  return elementwise({call.operand(0)}, call.context.budget,
                     [](const auto& x) { return 1 - equal(x[0], 0); });
}

Operand cast(Call& call) { return cast_to(call, type_numbered(call.integer("to", 0))); }

Operand cast_like(Call& call) { return cast_to(call, data_type_of(call.operand(1))); }

/// The shape in the node's second input, with 1 for the batch axis where it names that.
Shape wanted_shape(const Call& call) {
  std::vector<double> lengths = call.numbers_in(1, "");
  if (std::holds_alternative<Activation>(call.operand(0)) && !lengths.empty() &&
      (std::isnan(lengths[0]) || lengths[0] == call.context.batch)) {
    lengths[0] = 1;
  }
  Shape shape;
  for (const double length : lengths) shape.push_back(whole_number(length));
  return shape;
}

Operand reshape_to(Call& call) {
  const Shape before = whole_shape(call.operand(0));
  Shape shape = wanted_shape(call);
  for (Index i = 0; i < std::ssize(shape) && call.unsqueezed(i) < std::ssize(before); ++i) {
    if (shape[i] == 0 && call.integer("allowzero", 0) == 0) shape[i] = before[call.unsqueezed(i)];
  }
  if (std::holds_alternative<Activation>(call.operand(0)) && call.context.batch > 1 &&
      !shape.empty() && call.numbers_in(1, "")[0] == 1) {
    fail("it joins the {} rows of a batch, but rows must stay apart.", call.context.batch);
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = element_count(before) / std::max<Index>(element_count(shape), 1);
  }
  return with_shape(call.operand(0), shape);
}

Operand flatten_from(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const Index rank = std::ssize(shape);
  Index axis = call.integer("axis", 1);
  if (axis != rank) axis = axis_among(rank, axis);
  if (std::holds_alternative<Activation>(call.operand(0)) && call.context.batch != 1 && axis == 0) {
    row_axis(rank, axis);
  }
  return with_shape(call.operand(0), {element_count(std::span(shape).first(axis)),
                                      element_count(std::span(shape).subspan(axis))});
}

/// With no axes named it drops all of length 1, but an activation keeps the batch's.
Operand squeeze(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const Index rank = std::ssize(shape);
  const bool has_batch = std::holds_alternative<Activation>(call.operand(0));
  std::set<Index> named;
  for (const Index axis : call.integers_in(1, "axes")) {
    named.insert(has_batch ? row_axis(rank, call.unsqueezed(axis)) + 1 : axis_among(rank, axis));
  }
  Order kept = plain_order(rank);
  std::erase_if(kept, [&](Index axis) {
    return named.empty() ? shape[axis] == 1 && (axis > 0 || !has_batch) : named.contains(axis);
  });
  return with_shape(call.operand(0), reordered(shape, kept));
}

Operand unsqueeze(Call& call) {
  Shape shape = whole_shape(call.operand(0));
  std::vector<Index> named = call.integers_in(1, "axes");
  // In front of a squeezed row, a new axis is the batch's own.
  if (call.unsqueezed(0) == 0 || std::erase(named, 0) == 0) {
    for (Index& axis : named) axis = call.unsqueezed(axis);
  }
  const Index rank = std::ssize(shape) + std::ssize(named);
  const bool has_batch = std::holds_alternative<Activation>(call.operand(0));
  std::set<Index> axes;
  for (const Index axis : named) {
    axes.insert(has_batch ? row_axis(rank, axis) + 1 : axis_among(rank, axis));
  }
  if (axes.size() != named.size()) fail("it names an axis twice.");
  for (const Index axis : axes) shape.insert(shape.begin() + axis, 1);
  return with_shape(call.operand(0), shape);
}

Operand transposition(Call& call) {
  const Order plain = plain_order(rank_of(call.operand(0)));
  Order order = call.integers("perm", {plain.rbegin(), plain.rend()});
  if (!std::ranges::is_permutation(order, plain)) {
    fail("its perm {} is not an order of {} axes.", to_string(order), plain.size());
  }
  if (const auto* known = std::get_if<ConstantTensor>(&call.operand(0))) {
    return permuted(*known, order, call.context.budget);
  }
  order.erase(order.begin());
  for (Index& axis : order) axis = row_axis(std::ssize(plain), axis);
  return call.activation(0).transposed(order);
}

Operand expansion(Call& call) {
  const Shape shape = wanted_shape(call);
  const Operand& input = call.operand(0);
  if (std::holds_alternative<ConstantTensor>(input)) {
    return elementwise({input}, call.context.budget,
                       [&](const auto& x) { return expand(x[0], {.shape = shape}); });
  }
  if (std::ssize(shape) != rank_of(input) || shape[0] != 1) {
    fail("it expands the batch axis, but rows must stay apart.");
  }
  const Activation x = call.activation(0).settled();
  const Shape stored = reordered(without_first_axis(shape), x.order());
  return Activation(expand(x.stored(), {.shape = stored}), x.order());
}

}  // namespace

std::vector<OpSpec> shape_ops() {
  return {{"Cast", "round_mode saturate to", cast},
          {"CastLike", "round_mode saturate", cast_like},
          {"Constant", "value value_float value_floats value_int value_ints", constant},
          {"ConstantOfShape", "value", filled},
          {"Expand", "", expansion},
          {"Flatten", "axis", flatten_from},
          {"Identity", "", [](Call& call) { return call.operand(0); }},
          {"Reshape", "allowzero", reshape_to},
          {"Shape", "end start", shape_of},
          {"Squeeze", "axes", squeeze},
          {"Transpose", "perm", transposition},
          {"Unsqueeze", "axes", unsqueeze}};
}

}  // namespace dubito::onnx
