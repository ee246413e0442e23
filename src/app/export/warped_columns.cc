// predictive/likelihoods/warp.cc and warped_draws.cc. The components of all the draws lie along one
// axis, as [components * draws, rows].

#include <cmath>

#include "app/export/columns.h"
#include "app/export/tails.h"
#include "predictive/likelihoods/warped_draws.h"

namespace dubito::exported {
namespace {

/// E[R] and E[R^2], or a part of each.
struct RawMoments {
  Wire first;
  Wire second;

  RawMoments operator+(const RawMoments& other) const {
    return {first + other.first, second + other.second};
  }
};

class WarpedComponents {
 public:
  WarpedComponents(const TargetDraws& target, Wire location, Wire scale)
      : location_(std::move(location)),
        scale_(std::move(scale)),
        normal_(*scale_.writer),
        shift_(target.constants.at("log_shift")),
        from_(target.constants.at("log_from")),
        to_(target.constants.at("log_to")),
        support_{target.constants.at("lowest"), target.constants.at("highest"),
                 target.constants.at("step")} {}

  [[nodiscard]] Wire quantile(const Wire& weights, Side side, double tail) const {
    return nearest(unwarped(normal_.mixture_quantile(location_, scale_, weights, side, tail)));
  }

  /// The mean and variance of each. The first steps of a grid are summed one by one, and the rest
  /// as if there were no rounding.
  [[nodiscard]] std::pair<Wire, Wire> moments() const {
    constexpr Index few_steps = 12;
    const double step = support_.step;
    const Wire origin = nearest(unwarped(location_ - 6 * scale_));
    if (step == 0) {
      const auto [first, second] = excess(origin);
      return {origin + first, maximum(second - square(first), 0)};
    }
    const Wire steps = (nearest(unwarped(location_ + 6 * scale_)) - origin) / step;
    const Wire summed = where(steps <= few_steps, floor(steps + 1.5),
                              where(origin <= support_.lowest, 0.5 * few_steps, 0));
    const auto add_step = [&](const Wire& number, const Wires& state) {
      const Wire done = cast(number, Scalar::float64);
      const Wire edge = state[2] + step / 2;
      const Wire counts = (done < summed) & (edge < support_.highest);
      const Wire gain = where(counts, step * normal_.survival(standard(warped(edge))), 0);
      return Wires{any(counts), state[0] + gain, state[1] + (2 * done + 1) * step * gain,
                   where(counts, state[2] + step, state[2])};
    };
    const Wires sums = repeat(few_steps + 1, {0 * origin, 0 * origin, origin}, add_step);
    const RawMoments rest = excess(sums[2]);
    const Wire first = sums[0] + rest.first;
    const Wire second = sums[1] + 2 * (sums[2] - origin) * rest.first + rest.second;
    return {origin + first,
            maximum(second - square(first), 0) + where(summed > 0, 0, step * step / 12)};
  }

 private:
  [[nodiscard]] bool bends() const { return from_ < to_; }
  [[nodiscard]] Wire standard(const Wire& z) const { return (z - location_) / scale_; }

  [[nodiscard]] Wire warped(const Wire& y) const {
    if (!bends()) return y;
    const Wire inside = clamp(y, from_, to_);
    return log(inside + shift_) + (y - inside) / (inside + shift_);
  }

  [[nodiscard]] Wire unwarped(const Wire& z) const {
    if (!bends()) return z;
    const Wire inside = clamp(z, std::log(from_ + shift_), std::log(to_ + shift_));
    return exp(inside) * (1 + z - inside) - shift_;
  }

  [[nodiscard]] Wire nearest(Wire y) const {
    const double step = support_.step;
    if (step > 0) y = floor(y / step + 0.5);
    if (step > 0) y = step >= 1 ? y * step : y / std::round(1 / step);
    return clamp(y, support_.lowest, support_.highest);
  }

  /// exp(log_factor) P(a < U < b) for a standard normal U, from the tail that keeps its digits.
  [[nodiscard]] Wire mass(const Wire& a, const Wire& b, const Wire& log_factor = 0) const {
    const Wire is_above = a + b > 0;
    const auto beyond = [&](const Wire& z) { return exp(log_factor + normal_.log_survival(z)); };
    return where(a < b, beyond(where(is_above, a, -b)) - beyond(where(is_above, b, -a)), 0);
  }

  /// Of R = level + slope U, the part in `start` < U < `end`.
  [[nodiscard]] RawMoments line(const Wire& level, const Wire& slope, const Wire& start,
                                const Wire& end) const {
    constexpr double furthest = 16;
    const Wire a = clamp(start, -furthest, furthest);
    const Wire b = clamp(end, a, furthest);
    const Wire within = mass(a, b);
    const Wire at_a = normal_.density(a);
    const Wire at_b = normal_.density(b);
    const Wire first = slope * (at_a - at_b);
    return {level * within + first, level * (level * within + 2 * first) +
                                        slope * (slope * (within + a * at_a - b * at_b))};
  }

  /// Likewise for R = exp(location + scale U) - less. Each power of it tilts U by the scale.
  [[nodiscard]] RawMoments curve(const Wire& less, const Wire& a, const Wire& b) const {
    const auto power = [&](double k) {
      const Wire tilt = k * scale_;
      return mass(a - tilt, b - tilt, k * location_ + 0.5 * square(tilt));
    };
    const Wire within = mass(a, b);
    const Wire first = power(1);
    return {first - less * within, power(2) - less * (2 * first - less * within)};
  }

  /// Of R = clamp(Y, bottom, highest) - bottom, where Y is not rounded.
  [[nodiscard]] RawMoments excess(const Wire& bottom) const {
    const bool has_top = std::isfinite(support_.highest);
    const Wire top = maximum(bottom, support_.highest);
    const Wire a = standard(warped(bottom));
    const Wire b = has_top ? standard(warped(top)) : top;
    RawMoments all = bends() ? bent(bottom, a, b) : line(location_ - bottom, scale_, a, b);
    return has_top ? all + line(top - bottom, 0, b, unbounded) : all;
  }

  [[nodiscard]] RawMoments bent(const Wire& bottom, const Wire& a, const Wire& b) const {
    const auto tangent = [&](double y, const Wire& start, const Wire& end) {
      const double slope = y + shift_;
      return line(y + slope * (location_ - std::log(slope)) - bottom, slope * scale_, start, end);
    };
    const Wire low = standard(std::log(from_ + shift_));
    const Wire high = standard(std::log(to_ + shift_));
    return tangent(from_, a, minimum(low, b)) +
           curve(shift_ + bottom, maximum(a, low), minimum(high, b)) +
           tangent(to_, maximum(a, high), b);
  }

  Wire location_;
  Wire scale_;
  StandardTails normal_;
  double shift_;
  double from_;
  double to_;
  TargetSupport support_;
};

}  // namespace

WrittenDraws write_warped_draws(const TargetDraws& target) {
  // As [components, draws, rows].
  const auto stacked = [&](const std::string& name) {
    Wires parts;
    for (Index k = 1; k <= WarpedDraws::components; ++k)
      parts.push_back(with_axis(target.parameters.at(name + std::to_string(k)), 0));
    return concatenate(parts, 0);
  };
  const auto flat = [](const Wire& x) { return op("Flatten", {x}, {{"axis", 2}}); };
  const Wire logits = stacked("logit");
  const Wire odds = exp(logits - reduce("ReduceMax", logits, 0));
  const Wire weights = odds / sum(odds, 0);
  const auto by_component = [&](const Wire& x) {
    return op("Reshape", {x, op(Scalar::int64, "Shape", {logits})}, {{"allowzero", 1}});
  };

  const Wire& location = target.parameters.at(target.likelihood->parameters[0].name);
  const WarpedComponents components(target, flat(location + stacked("offset")),
                                    flat(stacked("scale")));
  const auto [own_means, own_variances] = components.moments();
  const Wire means = sum(weights * by_component(own_means), 0);
  const Wire apart = by_component(own_means) - means;
  return {means,
          sum(weights * (by_component(own_variances) + square(apart)), 0),
          target.constants.at("lowest"),
          target.constants.at("highest"),
          [=](Side side, double tail) {
            return components.quantile(WarpedDraws::components * flat(weights), side, tail);
          },
          target.constants.at("step") == 1};
}

}  // namespace dubito::exported
