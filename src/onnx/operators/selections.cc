// Ops that pick, join or add entries along an axis.

#include "onnx/operators/selections.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "ops/compute.h"
#include "ops/families/window.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

Index length_of(const Operand& operand, Index axis) {
  return whole_shape(operand)[axis_among(rank_of(operand), axis)];
}

/// As Python's slices, which clamp their ends.
std::vector<Index> stretch(Index start, Index end, Index step, Index length, Budget& budget) {
  if (step == 0) fail("its step is 0.");
  if (length == 0) return {};
  const Index last = step > 0 ? length : length - 1;
  start = std::clamp<Index>(start + (start < 0 ? length : 0), 0, last);
  end = std::clamp<Index>(end + (end < 0 ? length : 0), step > 0 ? 0 : -1, last);
  budget.spend(std::abs(end - start));
  std::vector<Index> entries;
  for (Index entry = start; step > 0 ? entry < end : entry > end; entry += step) {
    entries.push_back(entry);
  }
  return entries;
}

Operand slicing(Call& call) {
  const std::vector<Index> starts = call.integers_in(1, "starts");
  const std::vector<Index> ends = call.integers_in(2, "ends");
  std::vector<Index> axes = call.integers_in(3, "axes");
  if (axes.empty()) axes = plain_order(starts.size());
  const std::vector<Index> steps = call.has(4) ? call.integers_in(4, "") : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != axes.size()) {
    fail("its starts, ends, axes and steps differ in number.");
  }
  Budget& budget = call.context.budget;
  Operand result = call.operand(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index length = length_of(result, axes[i]);
    result =
        selected(result, axes[i], stretch(starts[i], ends[i], steps[i], length, budget), budget);
  }
  return result;
}

Operand splitting(Call& call) {
  const Index axis = call.integer("axis", 0);
  const Index length = length_of(call.operand(0), axis);
  const Index count = std::ssize(call.node.outputs);
  std::vector<Index> sizes = call.integers_in(1, "split");
  if (sizes.empty()) {
    sizes.assign(count, divide_up(length, count));
    sizes.back() = length - sizes.back() * (count - 1);
  }
  std::vector<Operand> parts;
  Index first = 0;
  for (const Index size : sizes) {
    if (size < 0 || first + size > length) break;
    parts.push_back(stretch_of(call.operand(0), axis, first, size, call.context.budget));
    first += size;
  }
  if (first != length || std::ssize(parts) != count) {
    fail("it cannot split an axis of {} into {}.", length, to_string(sizes));
  }
  return call.give(parts);
}

Operand tiling(Call& call) {
  const std::vector<Index> repeats = call.integers_in(1, "");
  if (std::ssize(repeats) != rank_of(call.operand(0))) fail("it needs a count for each axis.");
  Operand result = call.operand(0);
  for (Index axis = 0; axis < std::ssize(repeats); ++axis) {
    const Index length = length_of(result, axis);
    call.context.budget.spend(element_count(Shape{length, repeats[axis]}));
    std::vector<Index> entries = plain_order(length * repeats[axis]);
    for (Index& entry : entries) entry %= length;
    result = selected(result, axis, entries, call.context.budget);
  }
  return result;
}

/// The fill is added to the new zeros alone, so that it rounds none of the old numbers.
Activation padded_with(const Activation& input, double fill, Index before, Index after,
                       Index axis) {
  const Activation x = input.settled();
  const Index stored = x.stored_axis(x.row_axis(axis));
  const Value result = padded(x.stored(), before, after, stored);
  if (fill == 0) return x.resized(result);
  std::vector<double> border(result.shape()[stored], fill);
  std::fill_n(border.begin() + before, x.stored().shape()[stored], 0);
  return x.resized(result + Value(along(std::move(border), stored, x.rank()).numbers));
}

enum class Border { constant, edge, reflect, wrap };

/// A negative amount cuts entries off.
Operand padded_along(Operand x, Index axis, Index before, Index after, Border border, double fill,
                     Budget& budget) {
  const Index cut = std::max<Index>(-before, 0);
  const Index length = length_of(x, axis) - cut + std::min<Index>(after, 0);
  if (length < 1) fail("it cuts off a whole axis.");
  x = stretch_of(x, axis, cut, length, budget);
  before = std::max<Index>(before, 0);
  after = std::max<Index>(after, 0);
  if (before + after == 0) return x;
  budget.spend(before + length + after);
  if (border == Border::constant) return padded_with(tensor_of(x), fill, before, after, axis);
  const Index period = border == Border::wrap ? length : std::max<Index>(2 * length - 2, 1);
  std::vector<Index> entries;
  for (Index i = -before; i < length + after; ++i) {
    const Index phase = (i % period + period) % period;
    const Index repeated = phase < length ? phase : period - phase;
    entries.push_back(border == Border::edge ? std::clamp<Index>(i, 0, length - 1) : repeated);
  }
  return selected(x, axis, entries, budget);
}

Operand padding(Call& call) {
  const auto border =
      static_cast<Border>(call.choice("mode", {"constant", "edge", "reflect", "wrap"}));
  Operand x = call.operand(0);
  const std::vector<Index> pads = call.integers_in(1, "pads");
  const std::vector<Index> axes = call.has(3) ? call.integers_in(3, "") : plain_order(rank_of(x));
  if (pads.size() != 2 * axes.size()) fail("it has {} pads for {} axes.", pads.size(), axes.size());
  const double fill = call.number_in(2, "value", 0);
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = padded_along(x, axes[i], pads[i], pads[axes.size() + i], border, fill, call.context.budget);
  return x;
}

Operand centred(Call& call) {
  Operand x = call.operand(0);
  const std::vector<Index> sizes = call.integers_in(1, "");
  const std::vector<Index> axes = call.integers("axes", plain_order(rank_of(x)));
  if (sizes.size() != axes.size()) fail("it has {} sizes for {} axes.", sizes.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index more = sizes[i] - length_of(x, axes[i]);
    x = padded_along(x, axes[i], more / 2, more - more / 2, Border::constant, 0,
                     call.context.budget);
  }
  return x;
}

Operand triangle(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  if (shape.size() < 2) fail("it takes matrices.");
  call.context.budget.spend(shape.back() + shape.end()[-2]);
  const double offset = call.number_in(1, "k", 0);
  const bool is_upper = call.integer("upper", 1) != 0;
  return elementwise({call.operand(0), along(counting(shape.end()[-2]), 0, 2),
                      along(counting(shape.back()), 1, 2)},
                     call.context.budget, [&](const Values& x) {
                       const Value above = x[2] - x[1] - offset;
                       return where_positive(x[0], (is_upper ? above : -above) + 0.5);
                     });
}

}  // namespace

Operand selected(const Operand& operand, Index axis, std::span<const Index> entries,
                 Budget& budget) {
  Shape shape = whole_shape(operand);
  axis = axis_among(std::ssize(shape), axis);
  const Index length = std::exchange(shape[axis], std::ssize(entries));
  if (length == shape[axis] && std::ranges::equal(entries, plain_order(length))) return operand;
  if (element_count(shape) == 0)
    return ConstantTensor{Tensor(shape, std::vector<float>()), data_type_of(operand)};
  const auto* known = std::get_if<ConstantTensor>(&operand);
  if (known == nullptr) {
    const Activation x = std::get<Activation>(operand).settled();
    Activation result = x.resized(taken(x.stored(), x.stored_axis(x.row_axis(axis)), entries));
    result.type = data_type_of(operand);
    return result;
  }
  const Index size = element_count(shape);
  const Index inner = element_count(std::span(shape).subspan(axis + 1));
  budget.spend(size);
  std::vector<Index> positions(size);
  for (Index i = 0; i < size; ++i) {
    const Index line = i / inner;
    positions[i] = (line / shape[axis] * length + entries[line % shape[axis]]) * inner + i % inner;
  }
  return picked(*known, shape, positions);
}

Operand stretch_of(const Operand& operand, Index axis, Index first, Index count, Budget& budget) {
  const Index length = length_of(operand, axis);
  if (first < 0 || first + count > length)
    fail("it takes {} entries from entry {} of {}.", count, first, length);
  return selected(operand, axis, stretch(first, first + count, 1, length, budget), budget);
}

Operand joined(std::vector<Operand> parts, Index axis, Budget& budget) {
  if (parts.empty()) fail("it has nothing to join.");
  Operand first = parts[0];
  std::erase_if(parts, [](const Operand& part) { return element_count(whole_shape(part)) == 0; });
  if (parts.size() < 2) return parts.empty() ? first : parts[0];
  for (const Operand& part : parts) {
    if (rank_of(part) != rank_of(parts[0])) fail("its inputs differ in their number of axes.");
  }
  const std::vector<Activation> tensors = aligned(parts, budget);
  const Activation like = std::ranges::max(tensors, {}, &Activation::is_data).settled();
  Values values;
  for (const Activation& tensor : tensors) values.push_back(tensor.in_order(like.order()));
  Activation result = like.resized(concatenate(values, like.stored_axis(like.row_axis(axis))));
  result.type = data_type_of(first);
  return result;
}

Operand with_shape(const Operand& operand, const Shape& shape) {
  const auto* known = std::get_if<ConstantTensor>(&operand);
  if (known == nullptr) return std::get<Activation>(operand).reshaped(shape);
  if (element_count(shape) != known->numbers.size())
    fail("it cannot give {} the shape {}.", to_string(known->shape()), to_string(shape));
  return ConstantTensor{reshaped(known->numbers, shape), known->type};
}

Operand unsqueezed(const Operand& operand, Index axis) {
  Shape shape = whole_shape(operand);
  shape.insert(shape.begin() + axis_among(std::ssize(shape) + 1, axis), 1);
  return with_shape(operand, shape);
}

Operand squeezed(const Operand& operand, Index axis) {
  Shape shape = whole_shape(operand);
  shape.erase(shape.begin() + axis_among(std::ssize(shape), axis));
  return with_shape(operand, shape);
}

std::vector<OpSpec> selection_ops() {
  return {{"CenterCropPad", "axes", centred},
          {"Concat", "axis",
           [](Call& call) {
             return joined(call.operands(), call.integer("axis", 0), call.context.budget);
           }},
          {"Pad", "mode pads value", padding},
          {"Slice", "axes ends starts", slicing},
          {"Split", "axis num_outputs split", splitting},
          {"Tile", "", tiling},
          {"Trilu", "upper", triangle}};
}

}  // namespace dubito::onnx
