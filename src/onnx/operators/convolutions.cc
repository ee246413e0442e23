// Conv and ConvTranspose, on the kernels for images.

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/layers.h"
#include "onnx/operators/windows.h"
#include "ops/compute.h"
#include "ops/families/grouped_conv.h"
#include "ops/families/window.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

/// Puts `step` - 1 zeros between the entries of an axis.
Value spaced(const Value& x, Index axis, Index step) {
  if (step == 1) return x;
  Shape shape = x.shape();
  const Value entries = reshape(x, {element_count(std::span(shape).first(axis + 1)), 1,
                                    element_count(std::span(shape).subspan(axis + 1))});
  const Index length = (shape[axis] - 1) * step + 1;
  shape[axis] *= step;
  return slice(reshape(padded(entries, 0, step - 1, 1), shape), 0, length, axis);
}

/// A volume's filters take their depths as more channels, so that each slab is one image.
Value convolved(Value image, const LayerVariables& layer, std::vector<Sweep> sweeps, Index groups) {
  if (sweeps.size() == 1) sweeps.insert(sweeps.begin(), Sweep());
  if (sweeps.size() == 3) {
    const Sweep deep = sweeps[0];
    const Value volume = padded(image, deep.before, deep.overhang(), 0);
    const Shape& shape = volume.shape();
    std::vector<Value> slabs;
    for (Index stop = 0; stop < deep.stops; ++stop) {
      std::vector<Index> depths;
      for (Index k = 0; k < deep.span; k += deep.dilation) depths.push_back(stop * deep.stride + k);
      const Value slab = reshape(permute(taken(volume, 0, depths), {1, 2, 3, 0}),
                                 {shape[1], shape[2], shape[3] * std::ssize(depths)});
      slabs.push_back(convolved(slab, layer, {sweeps[1], sweeps[2]}, groups));
    }
    return stack(slabs);
  }
  Value filters = layer.weights;
  Sliding sliding;
  for (Index axis = 0; axis < 2; ++axis) {
    const Sweep& sweep = sweeps[axis];
    filters = spaced(filters, axis, sweep.dilation);
    sliding.stride[axis] = sweep.stride;
    sliding.padding[axis] = sweep.is_even() ? sweep.before : 0;
    if (!sweep.is_even()) image = padded(image, sweep.before, sweep.overhang(), axis);
  }
  return grouped_conv2d(image, filters, groups, sliding) + layer.bias;
}

/// `positions` says where in the node's weights each of ONNX's [filters, channels, kernel...] is.
Operand conv_layer(Call& call, const Activation& input, Shape shape,
                   const std::vector<Index>& positions, const std::vector<Sweep>& sweeps) {
  const ConstantTensor& given = call.known(1);
  Budget& budget = call.context.budget;
  const Index groups = call.integer("group", 1);
  if (!input.is_data()) fail("its input is a constant, but must depend on the data.");
  budget.spend(given.numbers.size() + (sweeps.size() == 3 ? 4'096 * sweeps[0].stops : 0));
  const ConstantTensor own = positions.empty() ? given : picked(given, shape, positions);
  const Shape before = shape;
  if (sweeps.size() == 1) shape.insert(shape.begin() + 2, 1);
  if (sweeps.size() == 3) shape = {shape[0], shape[1] * shape[2], shape[3], shape[4]};

  const Order order{2, 3, 1, 0};
  std::vector<double> back(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) back[positions[i]] = static_cast<double>(i);
  const auto restore = [order, back, wanted = given.shape()](const Value& x) {
    const Value plain = Activation(x, order).plain();
    return reshape(back.empty() ? plain : gather(flatten(plain), constant_vector(back)), wanted);
  };
  const LayerVariables layer =
      add_layer(call, "conv", permuted({reshaped(own.numbers, shape), own.type}, order, budget),
                restore, 1, 1);
  const Activation output = for_each_image(
      input, [&](const Value& image) { return convolved(image, layer, sweeps, groups); });
  return finish_layer(call, output, element_count(before) / before[0]);
}

const Shape& filter_shape(const Call& call) {
  const Shape& shape = call.known(1).shape();
  if (std::ssize(shape) != rank_of(call.operand(0)) || shape.size() < 3 ||
      element_count(shape) == 0) {
    fail("its filters of shape {} do not suit an input of shape {}.", to_string(shape),
         to_string(whole_shape(call.operand(0))));
  }
  return shape;
}

Operand convolution(Call& call) {
  const Shape& shape = filter_shape(call);
  return conv_layer(call, call.tensor(0), shape, {},
                    sweeps_of(call, {shape.begin() + 2, shape.end()}));
}

/// What the transposed convolution takes off each end of its full result, along axis k.
std::pair<Index, Index> trimmed_ends(const Call& call, const Sweep& sweep, std::size_t k,
                                     std::size_t axes) {
  const Index extra = window_numbers(call, "output_padding", axes, 0)[k];
  const std::size_t mode = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_LOWER", "SAME_UPPER"});
  const std::vector<Index> wanted = call.integers("output_shape");
  if (wanted.size() < axes && mode < 2) return {sweep.before, sweep.after - extra};
  const Index size =
      wanted.size() >= axes ? wanted[wanted.size() - axes + k] : sweep.length * sweep.stride;
  const Index total = sweep.stride * (sweep.length - 1) + extra + sweep.span - size;
  const Index before = total < 0 ? 0 : (mode == 3 ? total / 2 : total - total / 2);
  return {before, total - before - extra};
}

// A convolution of the input with zeros between its pixels, by the filters turned round.
Operand transposed_convolution(Call& call) {
  const Shape& given = filter_shape(call);  // [channels, filters of a group, kernel...]
  const Index groups = call.integer("group", 1);
  if (groups < 1 || given[0] % groups != 0)
    fail("it cannot make {} groups of {} channels.", groups, given[0]);
  const Index taps = element_count(std::span(given).subspan(2));
  std::vector<Index> positions =
      positions_of({groups, given[0] / groups, given[1], taps}, {0, 2, 1, 3});
  for (Index& position : positions) position += taps - 1 - 2 * (position % taps);
  Shape shape = given;
  shape[0] = groups * given[1];
  shape[1] = given[0] / groups;

  std::vector<Sweep> sweeps = sweeps_of(call, {given.begin() + 2, given.end()});
  const Activation x = call.tensor(0).settled();
  Value spread = x.stored();
  for (std::size_t k = 0; k < sweeps.size(); ++k) {
    Sweep& sweep = sweeps[k];
    const Index axis = x.stored_axis(static_cast<Index>(k) + 2);
    const auto [front, back] = trimmed_ends(call, sweep, k, sweeps.size());
    const Index before = sweep.span - 1 - front;
    const Index after = sweep.span - 1 - back;
    const Index length = (sweep.length - 1) * sweep.stride + 1 + before + after;
    spread = padded(spaced(spread, axis, sweep.stride), std::max<Index>(before, 0),
                    std::max<Index>(after, 0), axis);
    if (before < 0 || after < 0) spread = slice(spread, std::max<Index>(-before, 0), length, axis);
    if (length < sweep.span) fail("its padding leaves no result.");
    sweep = {.length = length,
             .span = sweep.span,
             .dilation = sweep.dilation,
             .stops = length - sweep.span + 1};
  }
  return conv_layer(call, x.resized(spread), shape, positions, sweeps);
}

}  // namespace

std::vector<OpSpec> convolution_ops() {
  return {{"Conv", "auto_pad dilations group kernel_shape pads strides", convolution},
          {"ConvTranspose",
           "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
           transposed_convolution}};
}

}  // namespace dubito::onnx
