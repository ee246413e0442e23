#include "onnx/operators/windows.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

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

std::vector<Index> window_numbers(const Call& call, std::string_view name, std::size_t count,
                                  Index lowest) {
  std::vector<Index> list = call.integers(name, Shape(count, lowest));
  require_within(list, name, count, lowest);
  return list;
}

std::vector<Sweep> sweeps_of(const Call& call, const std::vector<Index>& kernel) {
  const Activation input = call.tensor(0);
  if (input.rank() < 3 || input.rank() > 5) {
    fail("its input has shape {}, but must have rows, channels and 1 to 3 more axes.",
         to_string(input.whole_shape()));
  }
  const std::size_t axes = input.rank() - 2;
  require_within(kernel, "kernel", axes, 1);
  const std::vector<Index> strides = window_numbers(call, "strides", axes, 1);
  const std::vector<Index> dilations = window_numbers(call, "dilations", axes, 1);
  const std::vector<Index> pads = window_numbers(call, "pads", 2 * axes, 0);
  const std::string_view mode = call.text("auto_pad", "NOTSET");
  std::vector<Sweep> sweeps(axes);
  for (std::size_t i = 0; i < axes; ++i) {
    sweeps[i] = {.length = input.shape()[input.row_axis(static_cast<Index>(i) + 2)],
                 .span = (kernel[i] - 1) * dilations[i] + 1,
                 .dilation = dilations[i],
                 .stride = strides[i],
                 .before = pads[i],
                 .after = pads[axes + i]};
    if (call.node.op == "ConvTranspose") continue;
    pad_automatically(sweeps[i], mode);
    count_stops(sweeps[i], call.integer("ceil_mode", 0) != 0 && mode != "VALID");
  }
  return sweeps;
}

Order channels_last(Index rank) {
  Order order = plain_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Activation for_each_image(const Activation& input,
                          const std::function<Value(const Value&)>& function) {
  constexpr Index most_images = 1'000;
  const Order order = channels_last(input.rank());
  const Value all = input.in_order(order);
  if (all.shape()[0] > most_images) fail("a row holds more than {} images.", most_images);
  std::ignore = input.row_axis(1);
  Shape image = without_first_axis(all.shape());
  const bool is_signal = image.size() == 2;
  if (is_signal) image.insert(image.begin(), 1);
  std::vector<Value> results;
  for (const Value& one : unstacked(all)) results.push_back(function(viewed(one, image)));
  const Value joined = results.size() == 1 ? results[0] : stack(results);
  Shape shape = concatenated({all.shape()[0]}, results[0].shape());
  if (is_signal) shape.erase(shape.begin() + 1);
  return Activation(reshape(joined, shape), order, input.batch()).with(joined);
}

}  // namespace dubito::onnx
