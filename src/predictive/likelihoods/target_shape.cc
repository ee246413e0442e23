#include "predictive/likelihoods/target_shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace dubito {
namespace {

constexpr Index fewest_ties = 5;

struct Run {
  double value = 0;
  Index count = 0;
};

std::vector<Run> runs_of(std::span<const double> sorted) {
  std::vector<Run> runs;
  for (const double value : sorted) {
    if (runs.empty() || runs.back().value != value) runs.push_back({value});
    ++runs.back().count;
  }
  return runs;
}

/// The outermost value on one side that no great gap parts from the bulk, of which up to `most`
/// values, and 2%, are no part.
double edge_of(std::span<const double> sorted, Side side, Index most) {
  const Index last = std::ssize(sorted) - 1;
  const auto from_edge = [&](Index rank) {
    return sorted[side == Side::below ? rank : last - rank];
  };
  const double median = sorted[last / 2];
  const Index most_outliers = std::min({1 + last / 50, last / 4, most});
  const double bulk = sorted[last - most_outliers] - sorted[most_outliers];
  // Where the edge of the bulk is a pile, as of zeros, the values beyond it are the signal.
  if (from_edge(most_outliers) == median) return from_edge(0);
  for (Index rank = most_outliers; rank > 0; --rank) {
    const double reach = std::max(std::abs(from_edge(rank) - median), bulk);
    if (std::abs(from_edge(rank - 1) - median) > 10 * reach) return from_edge(rank);
  }
  return from_edge(0);
}

/// The widest of 1, 2, 2.5 and 5 times a power of ten that divides every value, if it is coarse
/// enough to matter. Whole numbers have at least the step 1.
double step_of(std::span<const Run> runs, double range, Index rows) {
  constexpr double most_steps = 5'000;
  const auto divides = [&](double step) {
    return std::ranges::all_of(runs, [step](const Run& run) {
      return std::abs(run.value / step - std::round(run.value / step)) < 1e-4;
    });
  };
  if (!(range > 0)) return 0;
  // A few values may share a divisor by chance, but many rows do not tie by chance.
  if (2 * std::ssize(runs) <= rows) {
    for (double power = std::pow(10, std::floor(std::log10(range))); range / power < most_steps;
         power /= 10) {
      for (const double factor : {5.0, 2.5, 2.0, 1.0}) {
        const double step = factor * power;
        if (step <= range && divides(step)) return step;
      }
    }
  }
  return range >= 1 && range < most_steps && divides(1) ? 1 : 0;
}

/// Whether the values from `first` on stop short at it. Many rows share it, and more than share the
/// next; at the end of a scale of marks, it is enough that they do not thin out as a tail would.
template <class Iterator>
bool piles_up(Iterator first, Index rows, bool are_marks) {
  if (first->count < fewest_ties || 100 * first->count < rows) return false;
  const auto count = static_cast<double>(first->count);
  const auto next = static_cast<double>(std::next(first)->count);
  return are_marks ? 5 * count >= next
                   : count - next > std::min(3 * std::sqrt(count + next), 3 * next);
}

TargetSupport support_of(std::span<const Run> runs, const TargetShape& shape, Index rows) {
  TargetSupport support{.step = step_of(runs, shape.greatest - shape.least, rows)};
  if (runs.size() < 2) return support;
  const double lowest = runs.front().value;
  const double highest = runs.back().value;
  // Values that stay far from 0, for their spread, do not show that they could never cross it.
  const double middle = runs[runs.size() / 2].value;
  if (lowest >= 0 && lowest <= 4 * (middle - lowest)) support.lowest = 0;
  if (highest <= 0 && -highest <= 4 * (highest - middle)) support.highest = 0;

  // Shares and percentages that come nearer to their end than a tail would.
  const double top_tenth = highest - runs[runs.size() * 9 / 10 - (runs.size() < 11 ? 1 : 0)].value;
  for (const double end : {100.0, 1.0}) {
    const bool is_near = end - highest <= top_tenth / 2 + (end == 1 ? 0.02 : 0);
    if (lowest >= 0 && highest <= end && is_near) support.highest = end;
  }

  const bool are_marks = support.step > 0 && lowest >= -10 && highest <= 10;
  if (piles_up(runs.begin(), rows, are_marks)) support.lowest = lowest;
  if (piles_up(runs.rbegin(), rows, are_marks)) support.highest = highest;
  return support;
}

double central_moment(std::span<const double> values, int power) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  if (!(variance > 0)) return 0;
  const double sd = std::sqrt(variance);
  double sum = 0;
  for (const double value : values) {
    const double z = (value - mean) / sd;
    sum += z * z * z * (power == 4 ? z : 1);
  }
  return sum / count;
}

}  // namespace

TargetShape shape_of_target(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const std::vector<Run> runs = runs_of(sorted);
  const Index rows = std::ssize(sorted);

  constexpr Index most_errors = 2;
  TargetShape shape{.least = edge_of(sorted, Side::below, most_errors),
                    .greatest = edge_of(sorted, Side::above, most_errors)};
  shape.top_of_bulk = std::min(edge_of(sorted, Side::above, rows), shape.greatest);
  shape.support = support_of(runs, shape, rows);
  double spike_share = 0.02;
  for (const auto [value, count] : runs) {
    if (count < fewest_ties) continue;
    const double share = static_cast<double>(count) / static_cast<double>(rows);
    shape.commonest_share = std::max(shape.commonest_share, share);
    const bool is_inside = value > shape.support.lowest && value < shape.support.highest;
    if (!is_inside || shape.support.step > 0 || share <= spike_share) continue;
    spike_share = share;
    shape.spike = value;
  }
  return shape;
}

double skewness_of(std::span<const double> values) { return central_moment(values, 3); }

double excess_kurtosis_of(std::span<const double> values) { return central_moment(values, 4) - 3; }

}  // namespace dubito
