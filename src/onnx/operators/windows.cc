#include "onnx/operators/windows.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "ops/families/window.h"

namespace dubito::onnx {
namespace {

Value image_of(const Activation& input) {
  const Shape& shape = input.shape();
  if (shape.size() != 2 && shape.size() != 3) {
    fail("a row of its input has shape {}, but must have channels and 1 or 2 more axes.",
         to_string(shape));
  }
  const Activation image = shape.size() == 2 ? input.reshaped({shape[0], 1, shape[1]}) : input;
  return image.in_order(channels_last());
}

void require_within(const std::vector<Index>& list, std::string_view name, std::size_t count,
                    Index lowest) {
  constexpr Index highest = 1 << 16;
  const auto fits = [&](Index number) { return number >= lowest && number <= highest; };
  if (list.size() == count && std::ranges::all_of(list, fits)) return;
  fail("it has the {} {}, but needs {} from {} to {}.", name, to_string(list),
       counted(static_cast<Index>(count), "number"), lowest, highest);
}

void pad_automatically(Sweep& sweep, std::string_view mode) {
  if (mode == "NOTSET" || mode.empty()) return;
  sweep.before = sweep.after = 0;
  if (mode == "VALID") return;
  if (mode != "SAME_UPPER" && mode != "SAME_LOWER") {
    fail("it has the unknown auto_pad {}.", in_quotes(mode));
  }
  sweep.stops = divide_up(sweep.length, sweep.stride);
  const Index total = sweep.overhang();
  sweep.before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
  sweep.after = total - sweep.before;
}

void count_stops(Sweep& sweep, bool rounds_up) {
  const Index room = sweep.length + sweep.before + sweep.after - sweep.span;
  if (room <= (rounds_up ? -sweep.stride : -1)) {
    fail("a window of {} does not fit in an axis of length {}.", sweep.span, sweep.length);
  }
  sweep.stops = (rounds_up ? divide_up(room, sweep.stride) : room / sweep.stride) + 1;
  // Rounding up never adds a window that starts past the image.
  if (rounds_up && (sweep.stops - 1) * sweep.stride >= sweep.length + sweep.before) --sweep.stops;
}

}  // namespace

bool Sweep::is_even() const {
  const Index room = length + 2 * before - span;
  return room >= 0 && room / stride + 1 == stops;
}

Index Sweep::overhang() const {
  return std::max<Index>((stops - 1) * stride + span - length - before, 0);
}

Windows::Windows(const Call& call, std::vector<Index> kernel)
    : is_signal(call.activation(0).shape().size() == 2), image(image_of(call.activation(0))) {
  const std::size_t axes = is_signal ? 1 : 2;
  const std::vector<Index> strides = call.integers("strides", Shape(axes, 1));
  const std::vector<Index> dilations = call.integers("dilations", Shape(axes, 1));
  const std::vector<Index> pads = call.integers("pads", Shape(2 * axes, 0));
  require_within(kernel, "kernel", axes, 1);
  require_within(strides, "strides", axes, 1);
  require_within(dilations, "dilations", axes, 1);
  require_within(pads, "pads", 2 * axes, 0);
  const std::string_view mode = call.text("auto_pad", "NOTSET");

  for (std::size_t i = 0; i < axes; ++i) {
    const std::size_t axis = i + 2 - axes;
    Sweep& sweep = sweeps[axis];
    sweep = {.length = image.shape()[axis],
             .span = (kernel[i] - 1) * dilations[i] + 1,
             .dilation = dilations[i],
             .stride = strides[i],
             .before = pads[i],
             .after = pads[axes + i]};
    pad_automatically(sweep, mode);
    count_stops(sweep, call.integer("ceil_mode", 0) != 0 && mode != "VALID");
    sliding.stride[axis] = sweep.stride;
    if (sweep.is_even()) {
      sliding.padding[axis] = sweep.before;
    } else {
      image = padded(image, sweep.before, sweep.overhang(), static_cast<Index>(axis));
    }
  }
}

Activation Windows::output(const Value& result) const {
  if (!is_signal) return {result, channels_last()};
  return {reshape(result, without_first_axis(result.shape())), {1, 0}};
}

}  // namespace dubito::onnx
