// Nothing says how a function goes on past its data, so the doubt there is as large as the change
// would be if it went on as it does across the range. A time has a record to say more.

#include "app/tables/extrapolation.h"

#include <algorithm>
#include <cmath>

#include "app/tables/drift.h"
#include "dubito/ops.h"
#include "encoding/columns/column_encoder.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// A number's feature, and its range in standard deviations.
struct Axis {
  Index feature = 0;
  double lowest = 0;
  double highest = 0;
  bool is_time = false;
  bool names_units = false;
};

double uncompressed(double z) {
  return std::abs(z) <= 4 ? z : std::copysign(3 + std::exp(std::abs(z) - 4), z);
}

Value uncompressed(const Value& z) {
  const auto growth = [](const Value& side) { return exp(minimum(relu(side - 4), 20)); };
  return minimum(maximum(z, -4), 4) + (growth(z) - growth(-z));
}

std::vector<Axis> axes_of(const Encoding& encoding) {
  std::vector<Axis> axes;
  Index feature = 0;
  for (Index k = 0; k < std::ssize(encoding.columns);
       feature += encoding.columns[k++].feature_count()) {
    const ColumnEncoding& column = encoding.columns[k];
    if (column.reads_categories() || column.feature_count() == 0 ||
        !(column.lowest < column.highest))
      continue;
    const auto in_deviations = [&](double value) {
      return uncompressed(std::clamp(standardised(column, value), -24.0, 24.0));
    };
    axes.push_back({feature, in_deviations(column.lowest), in_deviations(column.highest),
                    encoding.is_expected_to_move(k),
                    std::ranges::count(encoding.units.columns, k) > 0});
  }
  return axes;
}

/// For each feature, and where it is [features, outputs] for each output too.
struct Coefficients {
  std::vector<double> lowest, highest, inverse_range, least_held, most_held;
  std::vector<double> swing, bend, slope, wander, slope_variance;

  Coefficients(Index features, Index outputs)
      : lowest(features),
        highest(features),
        inverse_range(features),
        least_held(features, -1e9),
        most_held(features, 1e9),
        swing(features * outputs),
        bend(swing),
        slope(swing),
        wander(swing),
        slope_variance(swing) {}
};

/// The linear and quadratic terms of the parabola through both ends and the middle of each range.
void measure_swings(std::span<const Axis> axes, const NetworkProbe& probe, const Tensor& training,
                    Coefficients& found) {
  const Index width = training.shape()[1];
  const Index outputs = probe.outputs();
  const std::vector<double> sample =
      rows_of(training, spaced_rows(training.shape()[0], width > 100 ? 16 : 48));
  const Index rows = std::ssize(sample) / width;
  const Index at_once =
      std::max<Index>(1, (Index{1} << 20) / (3 * rows * std::max(width, 8 * outputs)));
  for (; !axes.empty(); axes = axes.subspan(std::min(at_once, std::ssize(axes)))) {
    const std::span some = axes.first(std::min(at_once, std::ssize(axes)));
    std::vector<double> features;
    for (const Axis& axis : some) {
      for (const double share : {0.0, 0.5, 1.0}) {
        const auto first = features.insert(features.end(), sample.begin(), sample.end());
        for (Index row = 0; row < rows; ++row)
          first[row * width + axis.feature] =
              compressed(std::lerp(axis.lowest, axis.highest, share));
      }
    }
    const std::vector<double> locations = probe.locations(std::move(features), 8);
    for (const double* low = locations.data(); const Axis& axis : some) {
      const double* middle = low + rows * outputs;
      const double* high = middle + rows * outputs;
      for (Index k = 0; k < outputs; ++k) {
        double swing = 0;
        double bend = 0;
        for (Index i = k; i < rows * outputs; i += outputs) {
          swing += std::pow(high[i] - low[i], 2) / static_cast<double>(rows);
          bend += std::pow(2 * (high[i] + low[i]) - 4 * middle[i], 2) / static_cast<double>(rows);
        }
        // At an end, the parabola's slope is the sum of the two.
        found.swing[axis.feature * outputs + k] = std::sqrt(swing + bend);
        found.bend[axis.feature * outputs + k] = std::sqrt(bend) / 2;
      }
      low = high + rows * outputs;
    }
  }
}

/// The record is how far each row's level was from what the network gives it at the last time.
void measure_drift(const Axis& axis, const NetworkProbe& probe, const Tensor& training,
                   std::span<const double> observed, Coefficients& found) {
  const Index width = training.shape()[1];
  const Index outputs = probe.outputs();
  const std::vector<Index> rows =
      spaced_rows(training.shape()[0], std::clamp<Index>(200'000 / outputs, 200, 8'000));
  std::vector<double> features = rows_of(training, rows);
  const std::vector<double> fitted =
      observed.empty() ? probe.locations(features, 8) : std::vector<double>();
  std::vector<double> times;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    double& time = features[i * width + axis.feature];
    times.push_back((uncompressed(time) - axis.lowest) / (axis.highest - axis.lowest));
    time = compressed(axis.highest);
    if (axis.names_units)
      features[(i + 1) * width - 1] = 0;  // Each day's effect is part of the level.
  }
  const std::vector<double> held = probe.locations(std::move(features), 8);

  for (Index k = 0; k < outputs; ++k) {
    std::vector<double> levels;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      levels.push_back(
          (observed.empty() ? fitted[i * outputs + k] : observed[rows[i] * outputs + k]) -
          held[i * outputs + k]);
    }
    const std::optional<Drift> drift = estimate_drift(times, levels);
    if (!drift) return;
    const Index at = axis.feature * outputs + k;
    found.swing[at] = found.bend[at] = 0;
    found.slope[at] = drift->slope;
    found.wander[at] = drift->wander;
    found.slope_variance[at] = drift->slope_variance;
  }
  found.least_held[axis.feature] = compressed(axis.lowest);
  found.most_held[axis.feature] = compressed(axis.highest);
}

}  // namespace

Extrapolation extrapolate(const Encoding& encoding, const NetworkProbe& probe,
                          const Tensor& training, std::span<const double> observed,
                          const Value& features) {
  const Index width = training.shape()[1];
  const Index outputs = probe.outputs();
  const std::vector<Axis> axes = axes_of(encoding);
  Coefficients found(width, outputs);
  measure_swings(axes, probe, training, found);
  for (const Axis& axis : axes) {
    // The margin keeps rounding from putting a training row beyond the range.
    const double range = axis.highest - axis.lowest;
    found.lowest[axis.feature] = axis.lowest - 1e-5 * range;
    found.highest[axis.feature] = axis.highest + 1e-5 * range;
    found.inverse_range[axis.feature] = 1 / range;
    if (axis.is_time) measure_drift(axis, probe, training, observed, found);
  }

  const auto each = [&](const std::vector<double>& values) {
    return Value(Tensor({width}, values));
  };
  const auto through = [&](const Value& x, const std::vector<double>& values) {
    return matmul(x, Value(Tensor({width, outputs}, values)));
  };
  // In lengths of the range.
  const Value deviations = uncompressed(features);
  const Value after =
      minimum(relu(deviations - each(found.highest)) * each(found.inverse_range), 1e4);
  const Value before =
      minimum(relu(each(found.lowest) - deviations) * each(found.inverse_range), 1e4);
  const Value distance = after + before;
  const Value doubt = through(distance, found.swing) + through(square(distance), found.bend);
  if (std::ranges::none_of(axes, &Axis::is_time)) return {features, zeros({outputs}), doubt};
  return {minimum(maximum(features, each(found.least_held)), each(found.most_held)),
          through(after - before, found.slope),
          doubt + sqrt(through(distance, found.wander) +
                       through(square(distance), found.slope_variance))};
}

}  // namespace dubito
