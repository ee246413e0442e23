// MaxPool and AveragePool. The kernels leave even padding out of a window, but take the zeros
// around an uneven axis for pixels, which a constant for each line or column then corrects.

#include <algorithm>

#include "core/fail.h"
#include "onnx/operators/windows.h"

namespace dubito::onnx {
namespace {

Windows pool_windows(const Call& call) {
  Windows windows(call, call.integers("kernel_shape"));
  for (const Sweep& sweep : windows.sweeps) {
    if (sweep.dilation != 1) fail("it is dilated, which only a Conv may be.");
    if (std::max(sweep.before, sweep.after) >= sweep.span) {
      fail("its padding must be smaller than its window.");
    }
    call.context.budget.spend(sweep.length + 2 * sweep.span);
  }
  return windows;
}

Value along(std::size_t axis, std::vector<double> numbers) {
  Shape shape{1, 1, 1};
  shape[axis] = std::ssize(numbers);
  return Value(Tensor(shape, std::move(numbers)));
}

Operand maximum_pool(Call& call) {
  constexpr double never_largest = -1e30;
  const Windows windows = pool_windows(call);
  Value image = windows.image;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Sweep& sweep = windows.sweeps[axis];
    if (sweep.is_even()) continue;
    std::vector<double> shifts(image.shape()[axis], never_largest);
    std::fill_n(shifts.begin() + sweep.before, sweep.length, 0);
    image = image + along(axis, std::move(shifts));
  }
  const auto& [down, across] = windows.sweeps;
  return windows.output(max_pool(image, {down.span, across.span}, windows.sliding));
}

/// For each stop, the count that the kernel divides by, over the count that ONNX does.
std::vector<double> corrections(const Sweep& sweep, bool counts_padding) {
  std::vector<double> factors;
  for (Index stop = 0; stop < sweep.stops; ++stop) {
    const Index first = stop * sweep.stride - sweep.before;
    const auto overlap = [&](Index low, Index high) {
      return static_cast<double>(std::min(first + sweep.span, high) - std::max(first, low));
    };
    const double pixels = overlap(0, sweep.length);
    const double wanted =
        counts_padding ? overlap(-sweep.before, sweep.length + sweep.after) : pixels;
    factors.push_back((sweep.is_even() ? pixels : static_cast<double>(sweep.span)) / wanted);
  }
  return factors;
}

Operand mean_pool(Call& call) {
  const Windows windows = pool_windows(call);
  const auto& [down, across] = windows.sweeps;
  Value means = average_pool(windows.image, {down.span, across.span}, windows.sliding);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::vector<double> factors =
        corrections(windows.sweeps[axis], call.integer("count_include_pad", 0) != 0);
    if (std::ranges::count(factors, 1.0) == std::ssize(factors)) continue;
    means = means * along(axis, std::move(factors));
  }
  return windows.output(means);
}

}  // namespace

std::vector<OpSpec> pool_ops() {
  return {{"AveragePool",
           "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides", mean_pool},
          {"MaxPool", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
           maximum_pool}};
}

}  // namespace dubito::onnx
