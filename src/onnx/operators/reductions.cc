// Ops that sum over some axes of a row: reductions, global pools, softmax and normalisation.

#include <set>

#include "dubito/ops.h"
#include "onnx/operators/elementwise.h"
#include "ops/compute.h"

namespace dubito::onnx {
namespace {

using Axes = std::set<Index>;  ///< Of a row.
using Reduce = Value (*)(const Value&, Index axis);

/// The axes of a row from ONNX's axis `first` on.
Axes axes_from(const Activation& input, Index first) {
  Axes axes;
  for (Index axis = row_axis(rank_of(input), first); axis < std::ssize(input.shape()); ++axis) {
    axes.insert(axis);
  }
  return axes;
}

/// Reduces `stored`, which is stored as the settled `like` is. The axes stay, with length 1.
Value reduced(Value stored, const Activation& like, const Axes& axes, Reduce reduce) {
  for (const Index axis : axes) {
    Shape shape = stored.shape();
    shape[like.stored_axis(axis)] = 1;
    stored = reshape(reduce(stored, like.stored_axis(axis)), shape);
  }
  return stored;
}

Activation reduced(const Activation& input, const Axes& axes, Reduce reduce) {
  const Activation x = input.settled();
  return {reduced(x.stored(), x, axes, reduce), x.order()};
}

template <Reduce reduce>
Operand reduction(Call& call) {
  const Activation& input = call.activation(0);
  std::vector<Index> named = call.integers_in(1, "axes");
  if (named.empty() && call.integer("noop_with_empty_axes", 0) == 0) {
    named = plain_order(rank_of(input) - (input.is_squeezed ? 1 : 0));
  }
  Axes axes;
  for (const Index axis : named) axes.insert(row_axis(rank_of(input), call.unsqueezed(axis)));
  const Activation result = reduced(input, axes, reduce);
  if (call.integer("keepdims", 1) != 0) return result;
  Order kept = plain_order(input.shape().size());
  std::erase_if(kept, [&](Index axis) { return axes.contains(axis); });
  return result.reshaped(reordered(input.shape(), kept));
}

template <Reduce reduce>
Operand global_pool(Call& call) {
  return reduced(call.activation(0), axes_from(call.activation(0), 2), reduce);
}

/// Before opset 13 it acts on all the axes from the given one on.
template <Value (*function)(const Value&, Index axis)>
Operand any_softmax(Call& call) {
  const Activation& input = call.activation(0);
  const bool is_old = call.context.opset < 13;
  const Index axis =
      row_axis(rank_of(input), call.unsqueezed(call.integer("axis", is_old ? 1 : -1)));
  Shape shape = input.shape();
  for (; is_old && std::ssize(shape) > axis + 1; shape.pop_back()) shape.end()[-2] *= shape.back();
  const Activation x = input.reshaped(shape).settled();
  return x.with(function(x.stored(), x.stored_axis(axis))).reshaped(input.shape());
}

Activation standardised(const Call& call, Index first_axis) {
  const Activation x = call.activation(0).settled();
  const Axes axes = axes_from(x, first_axis);
  const Value centred = x.stored() - reduced(x.stored(), x, axes, mean);
  const Value variance = reduced(square(centred), x, axes, mean);
  return x.with(centred / sqrt(variance + call.number("epsilon", 1e-5)));
}

Operand scaled_and_shifted(const std::vector<Operand>& operands, Budget& budget) {
  return elementwise(operands, budget, [](const auto& x) { return x[0] * x[1] + x[2]; });
}

Operand layer_normalisation(Call& call) {
  const Operand shift =
      call.has(2) ? call.operand(2) : ConstantTensor{Tensor({}, std::vector{0.0})};
  return scaled_and_shifted({standardised(call, call.integer("axis", -1)), call.operand(1), shift},
                            call.context.budget);
}

Operand instance_normalisation(Call& call) {
  std::vector<Operand> operands{standardised(call, 2)};
  for (const std::size_t input : {1, 2}) {
    Shape shape(call.activation(0).shape().size(), 1);
    shape[0] = call.known(input).numbers.size();
    operands.emplace_back(ConstantTensor{reshaped(call.known(input).numbers, shape)});
  }
  return scaled_and_shifted(operands, call.context.budget);
}

}  // namespace

std::vector<OpSpec> reduction_ops() {
  constexpr std::string_view over_axes = "axes keepdims noop_with_empty_axes";
  return {{"GlobalAveragePool", "", global_pool<mean>},
          {"GlobalMaxPool", "", global_pool<max>},
          {"InstanceNormalization", "epsilon", instance_normalisation},
          {"LayerNormalization", "axis epsilon stash_type", layer_normalisation},
          {"LogSoftmax", "axis", any_softmax<log_softmax>},
          {"ReduceMax", over_axes, reduction<max>},
          {"ReduceMean", over_axes, reduction<mean>},
          {"ReduceSum", over_axes, reduction<sum>},
          {"Softmax", "axis", any_softmax<softmax>}};
}

}  // namespace dubito::onnx
