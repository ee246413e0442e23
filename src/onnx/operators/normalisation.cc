// Normalisation, whose scales and shifts stay frozen.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/folding.h"
#include "onnx/operators/layers.h"
#include "onnx/operators/reductions.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

Activation mean_square(const Activation& x, const Axes& axes) {
  return reduced(x.with(square(x.stored())), axes, mean);
}

/// The result, the mean, and 1 over the deviation.
std::vector<Operand> standardised(const Call& call, const Activation& input, const Axes& axes) {
  const Activation x = input.settled();
  const Activation centre = reduced(x, axes, mean);
  const Activation centred = x.with(x.stored() - centre.stored());
  const Value factor = 1 / sqrt(mean_square(centred, axes).stored() + call.number("epsilon", 1e-5));
  return {x.with(centred.stored() * factor), centre, x.resized(factor)};
}

Activation scaled_and_shifted(const std::vector<Operand>& operands, Budget& budget) {
  return elementwise(operands, budget, [](const Values& x) { return x[0] * x[1] + x[2]; });
}

Activation by_channel(const Call& call, const Operand& x) {
  const Index rank = rank_of(x);
  return scaled_and_shifted(
      {x, along(call.known(1).doubles(), 1, rank), along(call.known(2).doubles(), 1, rank)},
      call.context.budget);
}

/// Always with its running statistics, even if it was exported in training mode.
Operand batch_normalisation(Call& call) {
  const Activation input = call.tensor(0);
  const Index channels = input.shape()[input.row_axis(1)];
  std::vector<double> scale = channel_numbers(call, 1, channels);
  std::vector<double> shift = channel_numbers(call, 2, channels);
  const std::vector<double> mean = channel_numbers(call, 3, channels);
  const std::vector<double> variance = channel_numbers(call, 4, channels);
  const double epsilon = call.number("epsilon", 1e-5);
  for (Index k = 0; k < channels; ++k) {
    scale[k] /= std::sqrt(variance[k] + epsilon);
    shift[k] -= scale[k] * mean[k];
  }
  if (call.integer("training_mode", 0) != 0) call.context.had_training_mode = true;
  // A scale of 0 could not be undone, to give draws of the file's own weights.
  if (input.layer && input.order().back() == 1 && std::ranges::count(scale, 0.0) == 0) {
    fold(call.context.layers[*input.layer], scale, shift, call.context.budget);
    note_bias_source(call.context.layers[*input.layer], call.node.inputs[2], call.known(2));
    return input;
  }
  return scaled_and_shifted({input, along(scale, 1, input.rank()), along(shift, 1, input.rank())},
                            call.context.budget);
}

Operand layer_normalisation(Call& call) {
  const Activation input = call.tensor(0);
  std::vector<Operand> outputs =
      standardised(call, input, axes_from(input, call.integer("axis", -1)));
  const Operand shift =
      call.has(2) ? call.operand(2) : ConstantTensor{Tensor({}, std::vector{0.0})};
  outputs[0] = scaled_and_shifted({outputs[0], call.operand(1), shift}, call.context.budget);
  return call.give(outputs);
}

Operand root_mean_square_normalisation(Call& call) {
  const Activation x = call.tensor(0).settled();
  const Value power = mean_square(x, axes_from(x, call.integer("axis", -1))).stored();
  const Activation unit = x.with(x.stored() * (1 / sqrt(power + call.number("epsilon", 1e-5))));
  return elementwise({unit, call.operand(1)}, call.context.budget,
                     [](const Values& own) { return own[0] * own[1]; });
}

Operand instance_normalisation(Call& call) {
  return by_channel(call, standardised(call, call.tensor(0), axes_from(call.tensor(0), 2))[0]);
}

/// Before opset 21 it has a scale and a shift for each group, and not for each channel.
Operand group_normalisation(Call& call) {
  const Shape whole = whole_shape(call.operand(0));
  const Index groups = call.integer("num_groups", 0);
  if (whole.size() < 2 || groups < 1 || whole[1] % groups != 0)
    fail("it cannot make {} groups of the channels of {}.", groups, to_string(whole));
  Shape shape = whole;
  shape[1] /= groups;
  shape.insert(shape.begin() + 1, groups);
  const Activation grouped = call.tensor(0).reshaped(shape);
  const Activation x = tensor_of(standardised(call, grouped, axes_from(grouped, 2))[0]);
  return call.context.opset < 21 ? by_channel(call, x).reshaped(whole)
                                 : by_channel(call, x.reshaped(whole));
}

Operand mean_variance_normalisation(Call& call) {
  const Activation x = call.tensor(0).settled();
  Axes axes;
  for (const Index axis : call.integers("axes", {0, 2, 3})) axes.insert(x.row_axis(axis));
  const Activation centred = x.with(x.stored() - reduced(x, axes, mean).stored());
  return x.with(centred.stored() / (sqrt(mean_square(centred, axes).stored()) + 1e-9));
}

Operand unit_length(Call& call) {
  const Activation x = call.tensor(0).settled();
  const Index power = call.integer("p", 2);
  if (power != 1 && power != 2) fail("its p is {}, but must be 1 or 2.", power);
  const Activation sizes = x.with(power == 1 ? abs(x.stored()) : square(x.stored()));
  const Value total = reduced(sizes, {x.row_axis(call.integer("axis", -1))}, sum).stored();
  return x.with(where_positive(x.stored() / (power == 1 ? total : sqrt(total)), total));
}

Operand local_response(Call& call) {
  const Activation x = call.tensor(0).settled();
  const Index channels = x.shape()[x.row_axis(1)];
  const Index size = std::clamp<Index>(call.integer("size", 1), 1, 2 * channels + 1);
  call.context.budget.spend(size * channels);
  std::vector<Taps> windows(channels);
  for (Index k = 0; k < channels; ++k) {
    for (Index i = std::max<Index>(k - (size - 1) / 2, 0); i < std::min(k + size / 2 + 1, channels);
         ++i)
      windows[k].push_back({i, call.number("alpha", 1e-4) / call.number("size", 1)});
  }
  const Value power = resampled(square(x.stored()), x.stored_axis(1), windows);
  return x.with(x.stored() * exp(-call.number("beta", 0.75) * log(call.number("bias", 1) + power)));
}

}  // namespace

std::vector<OpSpec> normalisation_ops() {
  return {{"BatchNormalization", "epsilon momentum spatial training_mode", batch_normalisation},
          {"GroupNormalization", "epsilon num_groups stash_type", group_normalisation},
          {"InstanceNormalization", "epsilon", instance_normalisation},
          {"LayerNormalization", "axis epsilon stash_type", layer_normalisation},
          {"LpNormalization", "axis p", unit_length},
          {"LRN", "alpha beta bias size", local_response},
          {"MeanVarianceNormalization", "axes", mean_variance_normalisation},
          {"RMSNormalization", "axis epsilon stash_type", root_mean_square_normalisation}};
}

}  // namespace dubito::onnx
