// Constants, and ops that give a tensor another shape.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/selections.h"
#include "ops/broadcast.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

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
      given ? call.context.tensors.read(*value->second.tensor) : list_of({0});
  if (fill.numbers.size() != 1) fail("its value must be one number.");
  const Shape shape = call.integers_in(0, "");
  call.context.budget.spend(element_count(shape));
  return ConstantTensor{Tensor(shape, std::vector(element_count(shape), fill.numbers[0])),
                        fill.type};
}

/// A function of the input's shape, as it is and as it would be with one more row.
template <ConstantTensor (*function)(const Call&, const Shape&)>
Operand of_shape(Call& call) {
  Shape shape = whole_shape(call.operand(0));
  ConstantTensor result = function(call, shape);
  const auto* data = std::get_if<Activation>(&call.operand(0));
  if (data == nullptr || !call.context.has_open_batch) return result;
  shape[data->batch()->axis] += data->shape()[data->batch()->axis];
  const ConstantTensor other = function(call, shape);
  if (other.doubles() != result.doubles())
    result.with_more_rows = std::make_shared<const ConstantTensor>(other);
  return result;
}

ConstantTensor lengths_of(const Call& call, const Shape& shape) {
  const Index rank = std::ssize(shape);
  const auto place = [&](Index axis) {
    return std::clamp<Index>(axis + (axis < 0 ? rank : 0), 0, rank);
  };
  const Index start = place(call.integer("start", 0));
  const Index end = std::max(start, place(call.integer("end", rank)));
  return list_of({shape.begin() + start, shape.begin() + end}, DataType::int64);
}

ConstantTensor size_of(const Call& /*call*/, const Shape& shape) {
  return {Tensor({}, std::vector{static_cast<double>(element_count(shape))}), DataType::int64};
}

Operand range(Call& call) {
  const double start = call.number_in(0, "start", 0);
  const double step = call.number_in(2, "delta", 1);
  if (step == 0) fail("its step is 0.");
  const Index count =
      std::max<Index>(whole_number(std::ceil((call.number_in(1, "limit", 0) - start) / step)), 0);
  call.context.budget.spend(count);
  std::vector<double> numbers = counting(count);
  for (double& number : numbers) number = start + number * step;
  return list_of(std::move(numbers));
}

/// Rounding to the other types follows every op.
Operand cast_to(const Call& call, DataType type) {
  if (type != DataType::truth || data_type_of(call.operand(0)) == type) return call.operand(0);
  return elementwise({call.operand(0)}, call.context.budget,
                     [](const auto& x) { return 1 - equal(x[0], 0); });
}

Operand cast(Call& call) { return cast_to(call, type_numbered(call.integer("to", 0))); }

Operand cast_like(Call& call) { return cast_to(call, data_type_of(call.operand(1))); }

Operand reshape_to(Call& call) {
  const Shape before = whole_shape(call.operand(0));
  Shape shape = call.integers_in(1, "");
  for (std::size_t i = 0; i < std::min(shape.size(), before.size()); ++i) {
    if (shape[i] == 0 && call.integer("allowzero", 0) == 0) shape[i] = before[i];
  }
  // An export from one row may have that 1 written in, though its batch is open.
  if (const auto* data = std::get_if<Activation>(&call.operand(0));
      data != nullptr && call.context.has_open_batch && !call.known(1).with_more_rows &&
      data->batch()->axis == 0 && data->shape()[0] == 1 && !shape.empty() && shape[0] == 1)
    shape[0] = before[0];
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
  return with_shape(call.operand(0), {element_count(std::span(shape).first(axis)),
                                      element_count(std::span(shape).subspan(axis))});
}

std::set<Index> named_axes(const Call& call, Index rank) {
  const std::vector<Index> named = call.integers_in(1, "axes");
  std::set<Index> axes;
  for (const Index axis : named) axes.insert(axis_among(rank, axis));
  if (axes.size() != named.size()) fail("it names an axis twice.");
  return axes;
}

Operand squeeze(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const std::set<Index> named = named_axes(call, std::ssize(shape));
  Order kept = plain_order(shape.size());
  std::erase_if(
      kept, [&](Index axis) { return named.empty() ? shape[axis] == 1 : named.contains(axis); });
  return with_shape(call.operand(0), reordered(shape, kept));
}

Operand unsqueeze(Call& call) {
  Shape shape = whole_shape(call.operand(0));
  for (const Index axis :
       named_axes(call, std::ssize(shape) + std::ssize(call.integers_in(1, "axes"))))
    shape.insert(shape.begin() + axis, 1);
  return with_shape(call.operand(0), shape);
}

Operand transposition(Call& call) {
  const Order plain = plain_order(rank_of(call.operand(0)));
  const Order order = call.integers("perm", {plain.rbegin(), plain.rend()});
  if (!std::ranges::is_permutation(order, plain)) {
    fail("its perm {} is not an order of {} axes.", to_string(order), plain.size());
  }
  if (call.is_known(0)) return permuted(call.known(0), order, call.context.budget);
  return call.tensor(0).transposed(order);
}

Operand expansion(Call& call) {
  const Shape shape =
      broadcast_type("Expand", {whole_shape(call.operand(0))}, {call.integers_in(1, "")}).shape;
  if (element_count(shape) == 0) return ConstantTensor{Tensor(shape, std::vector<float>())};
  const Shape own = whole_shape(call.operand(0));
  const Activation x =
      call.tensor(0).reshaped(concatenated(Shape(shape.size() - own.size(), 1), own)).settled();
  Shape row = shape;
  if (x.batch()) row[x.batch()->axis] = x.shape()[x.batch()->axis];
  return x.resized(expand(x.stored(), {.shape = reordered(row, x.order())}));
}

/// Between the channels and blocks of pixels.
template <bool to_space>
Operand move_blocks(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const Index side = call.integer("blocksize", 0);
  if (shape.size() != 4 || side < 1 || side > 4'096)
    fail("it takes images, and the size of a block.");
  const auto [n, c, h, w] = std::array{shape[0], shape[1], shape[2], shape[3]};
  const Activation x = call.tensor(0);
  if (!to_space) {
    return x.reshaped({n, c, h / side, side, w / side, side})
        .transposed({0, 3, 5, 1, 2, 4})
        .reshaped({n, c * side * side, h / side, w / side});
  }
  const Index fewer = c / (side * side);
  const Activation moved =
      call.choice("mode", {"DCR", "CRD"}) == 0
          ? x.reshaped({n, side, side, fewer, h, w}).transposed({0, 3, 4, 1, 5, 2})
          : x.reshaped({n, fewer, side, side, h, w}).transposed({0, 1, 4, 2, 5, 3});
  return moved.reshaped({n, fewer, h * side, w * side});
}

}  // namespace

std::vector<OpSpec> shape_ops() {
  return {{"Cast", "round_mode saturate to", cast},
          {"CastLike", "round_mode saturate", cast_like},
          {"Constant", "value value_float value_floats value_int value_ints", constant},
          {"ConstantOfShape", "value", filled},
          {"DepthToSpace", "blocksize mode", move_blocks<true>},
          {"Expand", "", expansion},
          {"Flatten", "axis", flatten_from},
          {"Identity", "", [](Call& call) { return call.operand(0); }},
          {"Range", "", range},
          {"Reshape", "allowzero", reshape_to},
          {"Shape", "end start", of_shape<lengths_of>},
          {"Size", "", of_shape<size_of>},
          {"SpaceToDepth", "blocksize", move_blocks<false>},
          {"Squeeze", "axes", squeeze},
          {"Transpose", "perm", transposition},
          {"Unsqueeze", "axes", unsqueeze}};
}

}  // namespace dubito::onnx
