#pragma once

#include <algorithm>
#include <cmath>

#include "predictive/likelihoods/draw_set.h"

namespace dubito {

/// From a target to the scale on which its noise is a mixture of normals: log(y + shift) between
/// `from` and `to`, and its tangents beyond them, so that no mean can overflow. With no such
/// stretch it is y itself.
class Warp {
 public:
  Warp() = default;
  Warp(double shift, double from, double to)
      : shift_(shift),
        from_(from),
        to_(to),
        low_(from < to ? std::log(from + shift) : unbounded),
        high_(from < to ? std::log(to + shift) : unbounded) {}

  [[nodiscard]] bool is_sound() const { return !bends() || std::isfinite(high_ - low_); }

  [[nodiscard]] double latent(double y) const {
    if (!bends()) return y;
    const double inside = std::clamp(y, from_, to_);
    return std::log(inside + shift_) + (y - inside) / (inside + shift_);
  }

  [[nodiscard]] double target(double z) const {
    if (!bends()) return z;
    const double inside = std::clamp(z, low_, high_);
    return std::exp(inside) * (1 + z - inside) - shift_;
  }

  /// log(dy / dz).
  [[nodiscard]] double log_slope(double y) const {
    return bends() ? std::log(std::clamp(y, from_, to_) + shift_) : 0;
  }

  struct Excess {
    double first = 0;
    double second = 0;
  };

  /// E[R] and E[R^2] for R = clamp(target(Z), floor, ceiling) - floor and a normal Z.
  [[nodiscard]] Excess excess(double location, double scale, double floor, double ceiling) const;

 private:
  [[nodiscard]] bool bends() const { return from_ < to_; }

  double shift_ = 0;
  double from_ = 0;
  double to_ = 0;
  double low_ = unbounded;
  double high_ = unbounded;
};

}  // namespace dubito
