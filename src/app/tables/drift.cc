// A random walk with drift, by the moments of the steps between the means of equal periods.

#include "app/tables/drift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace dubito {
namespace {

struct Period {
  double count = 0;
  double time = 0;
  double level = 0;
  double error = 0;  ///< The variance of that mean.
};

std::vector<Period> periods_of(std::span<const double> times, std::span<const double> levels) {
  const std::size_t count = std::clamp<std::size_t>(times.size() / 10, 6, 24);
  std::vector<Period> periods(count);
  const auto period_of = [&](std::size_t i) -> Period& {
    return periods[std::min(
        static_cast<std::size_t>(std::max(times[i], 0.0) * static_cast<double>(count)), count - 1)];
  };
  for (std::size_t i = 0; i < times.size(); ++i) ++period_of(i).count;
  for (std::size_t i = 0; i < times.size(); ++i) {
    Period& period = period_of(i);
    period.time += times[i] / period.count;
    period.level += levels[i] / period.count;
  }
  double squares = 0;
  for (std::size_t i = 0; i < times.size(); ++i)
    squares += std::pow(levels[i] - period_of(i).level, 2);
  std::erase_if(periods, [](const Period& period) { return period.count == 0; });
  const double noise = squares / std::max(static_cast<double>(times.size() - periods.size()), 1.0);
  for (Period& period : periods) period.error = noise / period.count;
  return periods;
}

/// The least-squares slope, and its variance from the errors of the means alone.
std::array<double, 2> trend_of(const std::vector<Period>& periods) {
  double centre = 0;
  for (const Period& period : periods) centre += period.time / static_cast<double>(periods.size());
  double spread = 0;
  double slope = 0;
  double variance = 0;
  for (const auto& [count, time, level, error] : periods) {
    spread += (time - centre) * (time - centre);
    slope += (time - centre) * level;
    variance += (time - centre) * (time - centre) * error;
  }
  return {slope / spread, variance / (spread * spread)};
}

/// The slope at the last time of a parabola that leaves only noise, where the line clearly does
/// not.
std::optional<double> slope_of_curve(const std::vector<Period>& periods, double trend) {
  const auto count = static_cast<double>(periods.size());
  Period mean;
  double mean_square = 0;
  std::vector<Period> squares = periods;
  for (Period& square : squares) {
    mean.time += square.time / count;
    mean.level += square.level / count;
    mean.error += square.error / count;
    square.level = square.time * square.time;
    mean_square += square.level / count;
  }
  const double tilt = trend_of(squares)[0];
  double basis = 0;
  double product = 0;
  double rest = 0;
  for (const auto& [rows, time, level, error] : periods) {
    const double bend = time * time - mean_square - tilt * (time - mean.time);
    const double residual = level - mean.level - trend * (time - mean.time);
    basis += bend * bend;
    product += bend * residual;
    rest += residual * residual;
  }
  const double explained = product * product / basis;
  if (explained < 25 * mean.error || rest - explained > 2 * (count - 3) * mean.error)
    return std::nullopt;
  return trend + product / basis * (2 - tilt);
}

}  // namespace

std::optional<Drift> estimate_drift(std::span<const double> times, std::span<const double> levels) {
  const std::vector<Period> periods = periods_of(times, levels);
  if (periods.size() < 5) return std::nullopt;
  const auto [trend, trend_error] = trend_of(periods);
  const auto steps = static_cast<double>(periods.size() - 1);
  const double length = periods.back().time - periods.front().time;

  double squares = 0;
  double errors = 0;
  double lagged = 0;
  double surprise = 0;
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const double before = surprise;
    surprise =
        periods[i].level - periods[i - 1].level - trend * (periods[i].time - periods[i - 1].time);
    squares += surprise * surprise;
    errors += periods[i].error + periods[i - 1].error;
    lagged += surprise * before;
  }
  // Means of periods take steps of only 2/3 the walk's variance. Noise alone must not pass for one.
  const double wander = 1.5 * std::max(squares - errors * (1 + std::sqrt(3 / steps)), 0.0) /
                        length * steps / (steps - 1);

  // A trend counts as far as it stands out from what such a walk does by chance.
  const double doubt = 1.2 * wander + trend_error;
  const double kept = trend * std::max(1 - 3 * doubt / (trend * trend + 1e-300), 0.0);

  if (const std::optional<double> last = slope_of_curve(periods, trend))
    return Drift{*last, wander, doubt + std::pow(*last - trend, 2) / 2};

  // Steps that follow each other, beyond the 1/4 that averaging gives, show a trend that bends.
  const double persistence = std::clamp((lagged / (squares + 1e-300) - 0.45) / 0.45, 0.0, 1.0);
  const double last_step = periods.back().time - periods[periods.size() - 2].time;
  const double latest = trend + surprise / last_step;
  const double slope = std::lerp(kept, latest, persistence);
  const double bends = persistence * (wander * steps + std::pow(latest - trend, 2)) / 2;
  return Drift{slope, wander, doubt + std::pow(trend - kept, 2) / 2 + bends};
}

}  // namespace dubito
