#pragma once

#include <span>
#include <vector>

#include "dubito/value.h"

/// New entries of an axis, each made of some old ones.
namespace dubito {

/// Those entries, in that order.
Value taken(const Value& x, Index axis, std::span<const Index> entries);

/// Each entry of the first axis, with length 1. Their gradients cost n log n, where slices of the
/// whole would cost n^2.
std::vector<Value> unstacked(const Value& x);

struct Tap {
  Index entry = 0;
  double weight = 0;
};
using Taps = std::vector<Tap>;

/// New entry i is the weighted sum of taps[i].
Value resampled(const Value& x, Index axis, std::span<const Taps> taps);

struct Interpolation {
  bool is_cubic = false;
  double sharpness = -0.5;     ///< The coefficient a of Keys (1981).
  double widening = 1;         ///< Of the filter, so that shrinking leaves no old entry out.
  bool repeats_edges = false;  ///< Else the taps beyond the ends are dropped.

  /// At a place among `length` entries, whose centres are the whole numbers.
  [[nodiscard]] Taps at(double place, Index length) const;
};

/// An image [height, width, channels] at another size, as Pillow resizes it.
Value resized_image(const Value& image, Index height, Index width, bool is_cubic);

}  // namespace dubito
