#include "criticism/monitoring.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "ops/special_functions.h"
#include "predictive/row_blocks.h"

namespace dubito {
namespace {

/// Of each row: its confidence, or its variance as a mean over the targets.
std::vector<double> expected_of_rows(const Predictive& predictive, Index targets) {
  std::vector<double> values;
  if (predictive.family == "categorical") {
    for (const ClassPrediction& row : summarise_classes(predictive))
      values.push_back(row.confidence);
    return values;
  }
  for (Index k = 0; k < targets; ++k) {
    const auto rows = summarise_regression(select_target(predictive, k));
    values.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      values[i] += rows[i].std * rows[i].std / static_cast<double>(targets);
  }
  return values;
}

/// Wilson's score interval.
Estimate share_with_interval(double share, double rows, double deviations) {
  const double spread = deviations * deviations / rows;
  const double middle = (share + spread / 2) / (1 + spread);
  const double half = std::sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread);
  return {share, std::clamp(middle - half, 0.0, share), std::clamp(middle + half, share, 1.0)};
}

}  // namespace

std::vector<std::vector<double>> watched_values(const Encoding& encoding,
                                                const Predictive& predictive) {
  // Rounded, so that rows which are tied stay so.
  std::vector<std::vector<double>> values{predictive.novelty};
  for (double& share : values[0]) share = std::round(1e3 * share) / 1e3;
  if (encoding.kind == Encoding::Kind::table) return values;
  for (Index k = 0; k < std::ssize(encoding.targets); ++k) {
    std::vector<double>& own = values.emplace_back();
    if (encoding.classifies()) {
      for (const auto& row : summarise_classes(predictive))
        own.push_back(static_cast<double>(row.prediction));
    } else {
      for (const auto& row : summarise_regression(select_target(predictive, k)))
        own.push_back(row.mean);
    }
  }
  return values;
}

DriftMonitor::DriftMonitor(const PosteriorContents& posterior, int threads)
    : encoding_(*posterior.encoding),
      novelty_(*posterior.novelty),
      threads_(threads),
      novelty_counts_(20) {
  for (const Profile& profile : novelty_.profiles) counts_.emplace_back(profile.shares.size());
}

void DriftMonitor::add(const Predictive& predictive, std::span<const double> cells) {
  const auto count = [&](std::size_t k, double value) {
    ++counts_[k][novelty_.profiles[k].bin_of(value)];
  };
  const std::vector<std::vector<double>> watched = watched_values(encoding_, predictive);
  for (std::size_t k = 0; k < watched.size(); ++k) {
    for (const double value : watched[k]) count(k, value);
  }
  for (std::size_t i = 0; i < cells.size(); ++i) count(1 + i % encoding_.columns.size(), cells[i]);

  const auto of_block = [&](const Predictive& block, Index /*first*/, Index /*count*/) {
    return expected_of_rows(block, std::ssize(encoding_.targets));
  };
  auto novelty = predictive.novelty.begin();
  for (const std::vector<double>& block : map_blocks(predictive, threads_, of_block)) {
    for (const double value : block) {
      if (!std::isfinite(value + *novelty))
        fail("row {}, from 0, has no finite prediction.", rows_);
      expected_ += value;
      // A squared error has 2 v^2 if it is normal, and real ones have heavier tails.
      variance_ += encoding_.classifies() ? value * (1 - value) : 5 * value * value;
      novel_ += *novelty > novel_level ? 1 : 0;
      ++novelty_counts_[static_cast<std::size_t>(std::clamp(20 * *novelty++, 0.0, 19.0))];
      ++rows_;
    }
  }
}

// A drift must be beyond chance, and also large enough to matter among many rows.
std::vector<WatchedChange> DriftMonitor::changes() const {
  using Subject = WatchedChange::Subject;
  constexpr double false_alarms = 0.05;
  constexpr double least_size = 0.15;
  const bool has_columns = encoding_.kind == Encoding::Kind::table;
  std::vector<WatchedChange> all;
  for (Index k = 0; k < std::ssize(counts_); ++k) {
    WatchedChange watched{.subject = has_columns ? Subject::column : Subject::prediction,
                          .position = k - 1,
                          .change = change_in(novelty_.profiles[k], counts_[k])};
    if (k == 0) watched.subject = Subject::novelty;
    if (watched.subject == Subject::column &&
        (encoding_.is_expected_to_move(k - 1) ||
         encoding_.columns[k - 1].kind == ColumnEncoding::Kind::label))
      continue;
    double& p_value = watched.change.p_value;
    p_value = std::min(p_value * static_cast<double>(counts_.size()), 1.0);
    watched.drifted = p_value < false_alarms && watched.change.size >= least_size;
    // However few units they are of, the model knows little of such rows.
    if (k == 0 && novel_ >= 10 && 2 * novel_ > rows_) watched.drifted = true;
    all.push_back(std::move(watched));
  }
  std::ranges::stable_sort(all, std::greater(), [](const WatchedChange& watched) {
    return std::pair(watched.drifted, watched.change.size);
  });
  return all;
}

// Beside chance, the model's doubt may itself be off: a little on ordinary rows, and much on novel
// ones. docs/shift.md says where these allowances come from.
Estimate DriftMonitor::expected(double deviations, double unfamiliar) const {
  const auto rows = static_cast<double>(rows_);
  const double mean = expected_ / rows;
  const Profile& profile = novelty_.profiles.front();
  const double chance = variance_ / (rows * rows) * std::min(profile.design_effect, rows);
  const double novel = std::sqrt(unfamiliar);
  const double known = std::max(profile.rows / profile.design_effect, 1.0);
  if (encoding_.classifies()) {
    const double usual = mean * (1 - mean) * (0.002 + 1 / known);
    const double half = deviations * std::sqrt(chance + usual + std::pow(0.15 * novel, 2));
    return {mean, std::max(mean - half, 0.0), std::min(mean + half, 1.0)};
  }
  const double of_logs = chance / (4 * mean * mean) + 0.01 + 2 / known + std::pow(0.5 * novel, 2);
  const double factor = std::exp(deviations * std::sqrt(of_logs));
  return {std::sqrt(mean), std::sqrt(mean) / factor, std::sqrt(mean) * factor};
}

Monitoring DriftMonitor::finish(double level) const {
  const auto rows = static_cast<double>(rows_);
  const double deviations = normal_quantile((1 + level) / 2);
  const double novel_share = static_cast<double>(novel_) / rows;
  Monitoring found{.rows = rows_,
                   .novel_share = share_with_interval(novel_share, rows, deviations),
                   .changes = changes(),
                   .novelty_shares = novelty_counts_};
  double unfamiliar = std::max(novel_share - (1 - novel_level), 0.0);
  for (const auto& [subject, position, change, drifted] : found.changes) {
    if (drifted && subject == WatchedChange::Subject::novelty)
      unfamiliar = std::max(unfamiliar, std::abs(change.now - change.before));
  }
  found.expected = expected(deviations, unfamiliar);
  found.drifted = found.changes.front().drifted;
  for (double& share : found.novelty_shares) share /= rows;
  return found;
}

}  // namespace dubito
