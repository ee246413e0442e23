// Pools. The kernels take plain windows with even padding, and any other goes axis by axis.

#include <algorithm>

#include "core/fail.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/windows.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

enum class Pooled { largest, mean, sum };

/// The entries of each window, and the weight that each has.
std::vector<Taps> windows_along(const Call& call, const Sweep& sweep, Pooled pooled) {
  call.context.budget.spend(sweep.stops * sweep.span + 256 * sweep.span);
  const bool counts_padding = call.integer("count_include_pad", 0) != 0;
  std::vector<Taps> windows(sweep.stops);
  for (Index stop = 0; stop < sweep.stops; ++stop) {
    const Index first = stop * sweep.stride - sweep.before;
    double count = 0;
    for (Index entry = first; entry < first + sweep.span; entry += sweep.dilation) {
      const bool is_inside = entry >= 0 && entry < sweep.length;
      if (is_inside) windows[stop].push_back({entry, 1});
      if (is_inside || (counts_padding && entry < sweep.length + sweep.after)) ++count;
    }
    if (windows[stop].empty() && pooled != Pooled::sum && !counts_padding)
      fail("its padding must be smaller than its window.");
    for (Tap& tap : windows[stop]) tap.weight = pooled == Pooled::mean ? 1 / count : 1;
  }
  return windows;
}

Value largest_along(const Value& x, Index axis, std::span<const Taps> windows) {
  std::optional<Value> best;
  for (std::size_t k = 0; k < std::ranges::max(windows, {}, &Taps::size).size(); ++k) {
    std::vector<Index> entries;
    for (const Taps& taps : windows) entries.push_back(taps[std::min(k, taps.size() - 1)].entry);
    best = best ? maximum(*best, taken(x, axis, entries)) : taken(x, axis, entries);
  }
  return *best;
}

Activation pool_of(const Call& call, const Activation& input, Pooled pooled) {
  std::vector<Sweep> sweeps = sweeps_of(call, call.integers("kernel_shape"));
  const auto suits_kernel = [&](const Sweep& sweep) {
    const bool is_padded = sweep.before > 0 || sweep.overhang() > 0;
    return sweep.is_even() && sweep.dilation == 1 && sweep.before < sweep.span &&
           !(is_padded && call.integer("count_include_pad", 0) != 0);
  };
  if (input.is_data() && pooled != Pooled::sum && sweeps.size() < 3 &&
      std::ranges::all_of(sweeps, suits_kernel)) {
    const Sweep down = sweeps.size() == 2 ? sweeps[0] : Sweep();
    const Sweep across = sweeps.back();
    const Sliding sliding{{down.stride, across.stride}, {down.before, across.before}};
    return for_each_image(input, [&](const Value& image) {
      return pooled == Pooled::largest ? max_pool(image, {down.span, across.span}, sliding)
                                       : average_pool(image, {down.span, across.span}, sliding);
    });
  }
  const Activation x = input.settled();
  Value result = x.stored();
  for (Index k = 0; k < std::ssize(sweeps); ++k) {
    const std::vector<Taps> windows = windows_along(call, sweeps[k], pooled);
    result = (pooled == Pooled::largest ? largest_along : resampled)(result, x.stored_axis(k + 2),
                                                                     windows);
  }
  return x.resized(result);
}

template <Pooled pooled>
Operand pool(Call& call) {
  return pool_of(call, call.tensor(0), pooled);
}

Operand norm_pool(Call& call) {
  const double power = call.number("p", 2);
  const Activation x = call.tensor(0);
  const Activation sums = pool_of(call, x.with(pow(abs(x.stored()), power)), Pooled::sum);
  return sums.with(pow(sums.stored(), 1 / power));
}

}  // namespace

std::vector<OpSpec> pool_ops() {
  return {
      {"AveragePool", "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
       pool<Pooled::mean>},
      {"LpPool", "auto_pad ceil_mode dilations kernel_shape p pads strides", norm_pool},
      {"MaxPool", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
       pool<Pooled::largest>}};
}

}  // namespace dubito::onnx
