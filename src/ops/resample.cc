#include "ops/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/shape.h"
#include "ops/internal.h"

namespace dubito {

Value taken(const Value& x, Index axis, std::span<const Index> entries) {
  const auto jumps = [](Index entry, Index next) { return next != entry + 1; };
  if (!entries.empty() && std::ranges::adjacent_find(entries, jumps) == entries.end()) {
    return std::ssize(entries) == x.shape()[axis] ? x
                                                  : slice(x, entries[0], std::ssize(entries), axis);
  }
  Shape swapped(x.shape().size());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::rotate(swapped.begin(), swapped.begin() + axis, swapped.begin() + axis + 1);
  Shape back(swapped.size());
  for (Index k = 0; k < std::ssize(back); ++k) back[swapped[k]] = k;
  return permute(gather(permute(x, swapped), constant_vector({entries.begin(), entries.end()})),
                 back);
}

std::vector<Value> unstacked(const Value& x) {
  const Index length = x.shape()[0];
  if (length == 1) return {x};
  std::vector<Value> entries = unstacked(slice(x, 0, length / 2, 0));
  for (Value& later : unstacked(slice(x, length / 2, length - length / 2, 0)))
    entries.push_back(std::move(later));
  return entries;
}

Value resampled(const Value& x, Index axis, std::span<const Taps> taps) {
  Shape shape(x.shape().size(), 1);
  shape[axis] = std::ssize(taps);
  std::size_t most = 1;
  for (const Taps& own : taps) most = std::max(most, own.size());
  Value total = 0;
  for (std::size_t k = 0; k < most; ++k) {
    std::vector<Index> entries;
    std::vector<double> weights;
    for (const Taps& own : taps) {
      const Tap tap = k < own.size() ? own[k] : Tap{own.empty() ? 0 : own.back().entry, 0};
      entries.push_back(tap.entry);
      weights.push_back(tap.weight);
    }
    const bool is_plain = std::ranges::count(weights, 1.0) == std::ssize(weights);
    total = total + taken(x, axis, entries) * (is_plain ? Value(1) : Value(Tensor(shape, weights)));
  }
  return total;
}

Taps Interpolation::at(double place, Index length) const {
  const double reach = (is_cubic ? 2 : 1) * widening;
  Taps taps;
  double total = 0;
  const auto first = static_cast<Index>(std::floor(place - reach)) + 1;
  for (Index entry = first; static_cast<double>(entry) < place + reach; ++entry) {
    const double d = std::abs(static_cast<double>(entry) - place) / widening;
    const double a = sharpness;
    const double cubic =
        d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
    const double weight = is_cubic ? cubic : 1 - d;
    if (weight == 0 || (!repeats_edges && (entry < 0 || entry >= length))) continue;
    taps.push_back({std::clamp<Index>(entry, 0, length - 1), weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

Value resized_image(const Value& image, Index height, Index width, bool is_cubic) {
  Value result = image;
  for (const Index axis : {1, 0}) {
    const Index from = image.shape()[axis];
    const Index to = axis == 0 ? height : width;
    const double step = static_cast<double>(from) / static_cast<double>(to);
    const Interpolation filter{.is_cubic = is_cubic, .widening = std::max(step, 1.0)};
    std::vector<Taps> taps;
    taps.reserve(to);
    for (Index i = 0; i < to; ++i)
      taps.push_back(filter.at((static_cast<double>(i) + 0.5) * step - 0.5, from));
    result = resampled(result, axis, taps);
  }
  return result;
}

}  // namespace dubito
