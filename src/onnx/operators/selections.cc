// Ops that pick, join or add entries along an axis.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "onnx/call.h"
#include "ops/compute.h"
#include "ops/families/window.h"

namespace dubito::onnx {
namespace {

/// The length of an ONNX axis, which is not a batch's.
Index length_of(const Operand& operand, Index axis) {
  const Index rank = rank_of(operand);
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) {
    return known->shape()[axis_among(rank, axis)];
  }
  return std::get<Activation>(operand).shape()[row_axis(rank, axis)];
}

ConstantTensor entries_of(const ConstantTensor& known, Index axis, std::span<const Index> entries,
                          Budget& budget) {
  Shape shape = known.shape();
  const Index length = std::exchange(shape[axis], std::ssize(entries));
  const Index size = element_count(shape);
  const Index inner = element_count(std::span(shape).subspan(axis + 1));
  budget.spend(size);
  std::vector<Index> positions(size);
  for (Index i = 0; i < size; ++i) {
    const Index line = i / inner;
    positions[i] = (line / shape[axis] * length + entries[line % shape[axis]]) * inner + i % inner;
  }
  return picked(known, shape, positions);
}

/// Each run of entries is one slice.
Activation entries_of(const Activation& input, Index axis, std::span<const Index> entries,
                      Budget& budget) {
  constexpr Index cost_of_a_slice = 256;
  const Activation x = input.settled();
  const Index stored = x.stored_axis(axis);
  const auto jumps = [](Index entry, Index next) { return next != entry + 1; };
  std::vector<Value> runs;
  for (auto first = entries.begin(); first != entries.end();) {
    auto last = std::adjacent_find(first, entries.end(), jumps);
    if (last != entries.end()) ++last;
    budget.spend(cost_of_a_slice);
    runs.push_back(slice(x.stored(), *first, last - first, stored));
    first = last;
  }
  return {concatenate(runs, stored), x.order()};
}

Operand selected(const Operand& operand, Index axis, std::span<const Index> entries,
                 Budget& budget) {
  const Index rank = rank_of(operand);
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) {
    return entries_of(*known, axis_among(rank, axis), entries, budget);
  }
  return entries_of(std::get<Activation>(operand), row_axis(rank, axis), entries, budget);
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
  const std::vector<double> ends = call.numbers_in(2, "ends");
  std::vector<Index> axes = call.integers_in(3, "axes");
  if (axes.empty()) axes = plain_order(starts.size());
  const std::vector<Index> steps = call.has(4) ? call.integers_in(4, "") : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != axes.size()) {
    fail("its starts, ends, axes and steps differ in number.");
  }
  Operand result = call.operand(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double batch = std::isnan(call.context.batch) ? 1 << 30 : call.context.batch;
    const bool takes_every_row = std::holds_alternative<Activation>(result) && axes[i] == 0 &&
                                 starts[i] == 0 && steps[i] == 1 && !(ends[i] < batch);
    if (takes_every_row) continue;
    Budget& budget = call.context.budget;
    const Index length = length_of(result, axes[i]);
    result = selected(result, axes[i],
                      stretch(starts[i], whole_number(ends[i]), steps[i], length, budget), budget);
  }
  return result;
}

Operand gathering(Call& call) {
  const Operand& input = call.operand(0);
  const Shape& index_shape = call.known(1).shape();
  const Index axis = axis_among(rank_of(input), call.integer("axis", 0));
  const Index length = length_of(input, axis);
  std::vector<Index> entries = call.integers_in(1, "");
  for (Index& entry : entries) {
    if (entry < -length || entry >= length) fail("it takes entry {} of {}.", entry, length);
    if (entry < 0) entry += length;
  }
  const auto with_index_axes = [&](Shape shape, Index place) {
    shape.insert(shape.erase(shape.begin() + place), index_shape.begin(), index_shape.end());
    return shape;
  };
  const Operand result = selected(input, axis, entries, call.context.budget);
  if (const auto* known = std::get_if<ConstantTensor>(&result)) {
    return ConstantTensor{reshaped(known->numbers, with_index_axes(known->shape(), axis))};
  }
  const auto& activation = std::get<Activation>(result);
  return activation.reshaped(with_index_axes(activation.shape(), axis - 1));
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
    if (size < 1 || first + size > length) break;
    Budget& budget = call.context.budget;
    const std::vector<Index> entries = stretch(first, first + size, 1, length, budget);
    parts.push_back(selected(call.operand(0), axis, entries, budget));
    first += size;
  }
  if (first != length || std::ssize(parts) != count) {
    fail("it cannot split an axis of {} into {}.", length, to_string(sizes));
  }
  call.later_outputs.assign(parts.begin() + 1, parts.end());
  return parts.front();
}

ConstantTensor joined_constants(const Call& call, Index axis) {
  const ConstantTensor& first = call.known(0);
  Shape shape = first.shape();
  shape[axis] = 0;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    Shape own = call.known(i).shape();
    const Index length = own.size() == shape.size() ? std::exchange(own[axis], shape[axis]) : 0;
    if (own != shape) fail("its inputs differ in shape along another axis than {}.", axis);
    shape[axis] += length;
  }
  const Index size = element_count(shape);
  const Index blocks = size == 0 ? 0 : element_count(std::span(shape).first(axis));
  call.context.budget.spend(std::max(size, blocks * std::ssize(call.inputs)));
  std::vector<double> values;
  for (Index block = 0; block < blocks; ++block) {
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      const Tensor& part = call.known(i).numbers;
      const Index run = part.size() / blocks;
      for (Index k = 0; k < run; ++k) values.push_back(part[block * run + k]);
    }
  }
  return {Tensor(shape, std::move(values))};
}

Operand joining(Call& call) {
  const Index rank = rank_of(call.operand(0));
  const Index axis = axis_among(rank, call.integer("axis", 0));
  if (std::holds_alternative<ConstantTensor>(call.operand(0))) return joined_constants(call, axis);
  const Activation like = call.activation(0).settled();
  std::vector<Value> parts;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (rank_of(call.operand(i)) != rank) fail("its inputs differ in their number of axes.");
    parts.push_back(call.activation(i).in_order(like.order()));
  }
  return Activation(concatenate(parts, like.stored_axis(row_axis(rank, axis))), like.order());
}

/// The fill is added to the new zeros alone, so that it rounds none of the old numbers.
Value padded_with(const Value& x, double fill, Index before, Index after, Index axis,
                  Budget& budget) {
  Value result = padded(x, before, after, axis);
  if (fill == 0) return result;
  Shape shape(x.shape().size(), 1);
  shape[axis] = result.shape()[axis];
  budget.spend(shape[axis]);
  std::vector<double> border(shape[axis], fill);
  std::fill_n(border.begin() + before, x.shape()[axis], 0);
  return result + Value(Tensor(shape, std::move(border)));
}

Operand padding(Call& call) {
  if (const std::string_view mode = call.text("mode", "constant"); mode != "constant") {
    fail("it pads in the mode {}, but only a constant can be imported.", in_quotes(mode));
  }
  const Activation x = call.activation(0).settled();
  const std::vector<Index> pads = call.integers_in(1, "pads");
  const std::vector<Index> axes = call.has(3) ? call.integers_in(3, "") : plain_order(rank_of(x));
  if (pads.size() != 2 * axes.size()) fail("it has {} pads for {} axes.", pads.size(), axes.size());
  const double fill = call.number_in(2, "value", 0);
  if (!std::isfinite(fill)) fail("it pads with {}, but needs a finite number.", fill);
  Value result = x.stored();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index before = pads[i];
    const Index after = pads[axes.size() + i];
    if (before == 0 && after == 0) continue;
    const Index axis = x.stored_axis(row_axis(rank_of(x), axes[i]));
    result = padded_with(result, fill, std::max<Index>(before, 0), std::max<Index>(after, 0), axis,
                         call.context.budget);
    if (before >= 0 && after >= 0) continue;
    const Index cut = -std::min<Index>(before, 0);
    result = slice(result, cut, result.shape()[axis] - cut + std::min<Index>(after, 0), axis);
  }
  return Activation(result, x.order());
}

}  // namespace

std::vector<OpSpec> selection_ops() {
  return {{"Concat", "axis", joining},
          {"Gather", "axis", gathering},
          {"Pad", "mode pads value", padding},
          {"Slice", "axes ends starts", slicing},
          {"Split", "axis num_outputs split", splitting}};
}

}  // namespace dubito::onnx
