#include "criticism/ranking.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

namespace dubito {
namespace {

/// The weight of some rows on each side.
struct Tally {
  double positives = 0;
  double negatives = 0;

  void add(const RankedRow& row) { (row.positive ? positives : negatives) += row.weight; }
  [[nodiscard]] double all() const { return positives + negatives; }
};

double ratio(double part, double whole) {
  return whole > 0 ? part / whole : std::numeric_limits<double>::quiet_NaN();
}

/// What is flagged as the threshold falls past each distinct score, from nothing to every row. It
/// stays at nothing if a score is NaN.
std::vector<Tally> sweep(std::vector<RankedRow> rows) {
  std::vector<Tally> steps(1);
  if (std::ranges::any_of(rows, [](const RankedRow& row) { return std::isnan(row.score); })) {
    return steps;
  }
  std::ranges::stable_sort(rows, std::greater(), &RankedRow::score);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i].score != rows[i - 1].score) steps.push_back(steps.back());
    steps.back().add(rows[i]);
  }
  return steps;
}

}  // namespace

std::vector<double> with_ties(std::span<const Rounded> values) {
  std::vector<double> tied(values.size());
  std::ranges::transform(values, tied.begin(), &Rounded::value);
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return !std::isfinite(tied[i] + values[i].error); });
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(tied[i], -values[i].error); });
  for (std::size_t k = 1; k < order.size(); ++k) {
    const auto [value, error] = values[order[k]];
    const double least = tied[order[k - 1]];
    if (value - least <= error || value == values[order[k - 1]].value) tied[order[k]] = least;
  }
  return tied;
}

double auroc(std::vector<RankedRow> rows) {
  const std::vector<Tally> steps = sweep(std::move(rows));
  double area = 0;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    area += (steps[i].negatives - steps[i - 1].negatives) *
            (steps[i].positives + steps[i - 1].positives) / 2;
  }
  return ratio(area, steps.back().positives * steps.back().negatives);
}

double average_precision(std::vector<RankedRow> rows) {
  const std::vector<Tally> steps = sweep(std::move(rows));
  double sum = 0;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    sum += (steps[i].positives - steps[i - 1].positives) * steps[i].positives / steps[i].all();
  }
  return ratio(sum, steps.back().positives);
}

OperatingPoint operating_point(std::span<const RankedRow> rows, double threshold) {
  Tally total;
  Tally flagged;
  for (const RankedRow& row : rows) {
    total.add(row);
    if (row.score >= threshold) flagged.add(row);
  }
  return {.threshold = threshold,
          .flagged = ratio(flagged.all(), total.all()),
          .precision = ratio(flagged.positives, flagged.all()),
          .recall = ratio(flagged.positives, total.positives),
          .false_positive_rate = ratio(flagged.negatives, total.negatives)};
}

std::vector<double> selective_risks(std::span<const double> doubts, std::span<const double> losses,
                                    std::span<const double> weights) {
  std::vector<std::array<double, 3>> rows(doubts.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = {doubts[i], losses[i], weights.empty() ? 1 : weights[i]};
  }
  std::ranges::sort(rows);
  std::vector<double> risks;
  double kept_loss = 0;
  double kept_weight = 0;
  while (risks.size() < rows.size()) {
    const std::size_t first = risks.size();
    std::size_t end = first;
    double tied_loss = 0;
    double tied_weight = 0;
    for (; end < rows.size() && rows[end].front() == rows[first].front(); ++end) {
      const auto [doubt, loss, weight] = rows[end];
      tied_loss += weight * loss;
      tied_weight += weight;
    }
    while (risks.size() < end) {
      kept_loss += tied_loss / static_cast<double>(end - first);
      kept_weight += tied_weight / static_cast<double>(end - first);
      risks.push_back(kept_loss / kept_weight);
    }
  }
  return risks;
}

}  // namespace dubito
