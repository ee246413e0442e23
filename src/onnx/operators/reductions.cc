// Ops that sum or search along some axes of a row.

#include "onnx/operators/reductions.h"

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "ops/families/window.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

Activation without_axes(const Activation& input, const Axes& axes) {
  Order kept = plain_order(input.rank());
  std::erase_if(kept, [&](Index axis) { return axes.contains(axis); });
  return input.reshaped(reordered(input.whole_shape(), kept));
}

Value itself(const Value& x) { return x; }
Value least(const Value& x, Index axis) { return -max(-x, axis); }

Value product(const Value& x, Index axis) {
  const Index length = x.shape()[axis];
  if (length == 1) return sum(x, axis);
  return product(slice(x, 0, length / 2, axis), axis) *
         product(slice(x, length / 2, length - length / 2, axis), axis);
}

template <Reduce reduce, Value (*before)(const Value&) = itself,
          Value (*after)(const Value&) = itself>
Operand reduction(Call& call) {
  const Activation input = call.tensor(0);
  std::vector<Index> named = call.integers_in(1, "axes");
  if (named.empty() && call.integer("noop_with_empty_axes", 0) == 0)
    named = plain_order(input.rank());
  Axes axes;
  for (const Index axis : named) axes.insert(input.row_axis(axis));
  const Activation total = reduced(input.with(before(input.stored())), axes, reduce);
  const Activation result = total.with(after(total.stored()));
  return call.integer("keepdims", 1) != 0 ? result : without_axes(result, axes);
}

template <Reduce reduce>
Operand global_pool(Call& call) {
  return reduced(call.tensor(0), axes_from(call.tensor(0), 2), reduce);
}

Value with_axis(const Value& reduced, Index axis) {
  return with_unit_axis(reduced, std::ssize(reduced.shape()) - axis);
}

/// 1 at the first of the largest entries, and 0 at the others.
Value first_largest(const Value& x, Index axis) {
  const Value wins = equal(x, with_axis(max(x, axis), axis));
  return wins * equal(cumulative_sum(wins, axis), 1);
}

/// Before opset 13 it acts on all the axes from the given one on.
template <Reduce function>
Operand any_softmax(Call& call) {
  const Activation input = call.tensor(0);
  const bool is_old = call.context.opset < 13;
  const Index axis = input.row_axis(call.integer("axis", is_old ? 1 : -1));
  Shape shape = input.whole_shape();
  for (; is_old && std::ssize(shape) > axis + 1; shape.pop_back()) shape.end()[-2] *= shape.back();
  return along_axis(input.reshaped(shape), axis, function).reshaped(input.whole_shape());
}

template <int sign>
Operand extreme_position(Call& call) {
  const Activation x = call.tensor(0).settled();
  const Index axis = x.row_axis(call.integer("axis", 0));
  const Index stored = x.stored_axis(axis);
  const Index length = x.shape()[axis];
  call.context.budget.spend(length);
  const Value numbers = sign * x.stored();
  const Value wins = equal(numbers, with_axis(max(numbers, stored), stored));
  const Value places(along(counting(length), stored, x.rank()).numbers);
  const auto last = static_cast<double>(length - 1);
  const Value place = call.integer("select_last_index", 0) != 0
                          ? max(wins * places, stored)
                          : last - max(wins * (last - places), stored);
  const Activation result = x.resized(with_axis(place, stored));
  return call.integer("keepdims", 1) != 0 ? result : without_axes(result, {axis});
}

Operand running_sum(Call& call) {
  const Activation x = call.tensor(0).settled();
  const Index axis = x.row_axis(whole_number(call.number_in(1, "axis", 0)));
  const bool backwards = call.integer("reverse", 0) != 0;
  const auto flipped = [&](const Activation& tensor) {
    std::vector<Index> entries = plain_order(x.shape()[axis]);
    std::ranges::reverse(entries);
    return backwards ? tensor.resized(taken(tensor.stored(), x.stored_axis(axis), entries))
                     : tensor;
  };
  Value sums = cumulative_sum(flipped(x).stored(), x.stored_axis(axis));
  if (call.integer("exclusive", 0) != 0) {
    sums = slice(padded(sums, 1, 0, x.stored_axis(axis)), 0, x.shape()[axis], x.stored_axis(axis));
  }
  return flipped(x.resized(sums));
}

/// Each row's own loss. Any other reduction mixes the rows.
template <bool takes_logits>
Operand label_loss(Call& call) {
  Budget& budget = call.context.budget;
  const Activation scores =
      takes_logits ? along_axis(call.tensor(0), 1, log_softmax) : call.tensor(0);
  const Index rank = scores.rank();
  const Index classes = scores.shape()[scores.row_axis(1)];
  Shape shape = whole_shape(call.operand(1));
  if (std::ssize(shape) != rank - 1) fail("its labels do not suit its scores.");
  shape.insert(shape.begin() + 1, 1);
  budget.spend(classes);
  std::vector<double> weights = call.has(2) ? call.known(2).doubles() : std::vector(classes, 1.0);
  if (const Index ignored = call.integer("ignore_index", -1);
      ignored >= 0 && ignored < std::ssize(weights))
    weights[ignored] = 0;
  const Activation chosen = elementwise(
      {call.tensor(1).reshaped(shape), along(counting(classes), 1, rank), along(weights, 1, rank)},
      budget, [](const Values& x) { return equal(x[0], x[1]) * x[2]; });
  const Activation losses = elementwise({scores, chosen}, budget, [](const Values& x) {
    return -where_positive(x[0] * x[1], abs(x[1]));
  });
  if (call.wants(1)) call.later_outputs = {scores};
  const std::size_t how = call.choice("reduction", {"mean", "sum", "none"});
  const Axes axes = how == 2 ? Axes{1} : axes_from(scores, 0);
  const Activation total = without_axes(reduced(losses, axes, sum), axes);
  if (how > 0) return total;
  return elementwise({total, without_axes(reduced(chosen, axes, sum), axes)}, budget,
                     [](const Values& x) { return x[0] / x[1]; });
}

}  // namespace

Axes axes_from(const Activation& input, Index first) {
  Axes axes;
  for (Index axis = axis_among(input.rank(), first); axis < input.rank(); ++axis) axes.insert(axis);
  return axes;
}

// Axes that are neighbours in memory go in one pass.
Activation reduced(const Activation& input, const Axes& axes, Reduce reduce) {
  const Activation x = input.settled();
  Axes stored;
  for (const Index axis : axes) stored.insert(x.stored_axis(x.row_axis(axis)));
  Value result = x.stored();
  for (auto next = stored.begin(); next != stored.end();) {
    const Index first = *next;
    Shape kept = result.shape();
    Shape merged = kept;
    kept[first] = 1;
    for (Index axis = first + 1; ++next != stored.end() && *next == axis; ++axis) {
      merged[first] *= std::exchange(kept[axis], 1);
      merged.erase(merged.begin() + first + 1);
    }
    result = reshape(reduce(viewed(result, merged), first), kept);
  }
  return x.resized(result);
}

Activation along_axis(const Activation& input, Index axis, Reduce function) {
  const Activation x = input.settled();
  return x.with(function(x.stored(), x.stored_axis(x.row_axis(axis))));
}

std::vector<OpSpec> reduction_ops() {
  constexpr std::string_view over_axes = "axes keepdims noop_with_empty_axes";
  constexpr std::string_view search = "axis keepdims select_last_index";
  return {{"ArgMax", search, extreme_position<1>},
          {"ArgMin", search, extreme_position<-1>},
          {"CumSum", "exclusive reverse", running_sum},
          {"GlobalAveragePool", "", global_pool<mean>},
          {"GlobalMaxPool", "", global_pool<max>},
          {"Hardmax", "axis", any_softmax<first_largest>},
          {"LogSoftmax", "axis", any_softmax<log_softmax>},
          {"NegativeLogLikelihoodLoss", "ignore_index reduction", label_loss<false>},
          {"ReduceL1", over_axes, reduction<sum, abs>},
          {"ReduceL2", over_axes, reduction<sum, square, sqrt>},
          {"ReduceLogSum", over_axes, reduction<sum, itself, log>},
          {"ReduceLogSumExp", over_axes, reduction<log_sum_exp>},
          {"ReduceMax", over_axes, reduction<max>},
          {"ReduceMean", over_axes, reduction<mean>},
          {"ReduceMin", over_axes, reduction<least>},
          {"ReduceProd", over_axes, reduction<product>},
          {"ReduceSum", over_axes, reduction<sum>},
          {"ReduceSumSquare", over_axes, reduction<sum, square>},
          {"Softmax", "axis", any_softmax<softmax>},
          {"SoftmaxCrossEntropyLoss", "ignore_index reduction", label_loss<true>}};
}

}  // namespace dubito::onnx
