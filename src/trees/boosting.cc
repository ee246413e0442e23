#include "trees/boosting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/system/threads.h"
#include "trees/grower.h"

namespace dubito::trees {
namespace {

/// The scores of the best constant.
std::vector<float> constant_scores(const Targets& targets) {
  std::vector<float> scores(targets.outputs);
  if (targets.classes == 0) return scores;
  std::vector<double> counts(targets.classes, 0.5);
  for (std::size_t i = 0; i < targets.weights.size(); ++i)
    counts[static_cast<Index>(targets.values[i])] += targets.weights[i];
  for (Index k = 0; k < targets.outputs; ++k) {
    scores[k] = static_cast<float>(targets.classes == 2 ? std::log(counts[1] / counts[0])
                                                        : std::log(counts[k]));
  }
  return scores;
}

/// The forest of one fold, as it grows.
class FoldFit {
 public:
  FoldFit(const BinnedRows& rows, const Targets& targets, const TreeShape& shape, Index fold)
      : targets_(targets),
        fold_(fold),
        grower_(rows, targets.outputs, shape),
        constant_(constant_scores(targets)),
        scores_(rows.rows * targets.outputs),
        moments_(scores_.size()),
        order_(rows.rows),
        gains_(rows.columns.size()),
        forest_{.outputs = targets.outputs} {}

  /// Adds a tree, and returns the loss that the fold's rows had before it.
  double step(Key key) {
    constexpr double row_share = 0.9;
    double loss = 0;
    auto teaching = order_.begin();
    auto others = order_.end();
    for (std::int32_t row = 0; row < std::ssize(order_); ++row) {
      const bool is_left_out = targets_.folds[row] == fold_;
      const bool teaches = !is_left_out && key.with(row).uniform() < row_share;
      *(teaches ? teaching++ : --others) = row;
      if (!teaches && !is_left_out) continue;
      const float likelihood = differentiate(row);
      if (is_left_out) {
        loss += targets_.weights[row] *
                (targets_.classes > 0 ? -std::log(likelihood + 1e-7F) : likelihood);
      }
    }
    sizes_.emplace_back(forest_.splits.size(), forest_.leaves.size());
    grower_.grow(moments_, {order_.begin(), teaching}, {others, order_.end()}, key, forest_,
                 scores_, gains_);
    return loss;
  }

  [[nodiscard]] Forest first_trees(Index count) && {
    forest_.splits.resize(sizes_[count].first);
    forest_.leaves.resize(sizes_[count].second);
    return std::move(forest_);
  }

  [[nodiscard]] const std::vector<double>& gains() const { return gains_; }

  /// Adds the products of the fold's errors in numbers, as [outputs, outputs].
  void add_error_products(std::span<double> products) const {
    const Index outputs = targets_.outputs;
    for (Index first = 0; first < std::ssize(scores_); first += outputs) {
      if (targets_.folds[first / outputs] != fold_) continue;
      const auto error = [&](Index k) { return scores_[first + k] - targets_.values[first + k]; };
      for (Index i = 0; i < outputs * outputs; ++i)
        products[i] += error(i / outputs) * error(i % outputs);
    }
  }

 private:
  /// Sets the row's moments. Returns the probability of its class, or its squared error.
  float differentiate(Index row) {
    const Index outputs = targets_.outputs;
    const float weight = targets_.weights[row];
    const float* scores = &scores_[row * outputs];
    Moments* moments = &moments_[row * outputs];
    if (targets_.classes == 0) {
      float squares = 0;
      for (Index k = 0; k < outputs; ++k) {
        const float error = scores[k] - targets_.values[row * outputs + k];
        moments[k] = {weight * error, weight, 1};
        squares += error * error;
      }
      return squares;
    }
    // The first of two classes has the logit 0, and no output.
    const bool is_binary = targets_.classes == 2;
    const Index actual = static_cast<Index>(targets_.values[row]) - (is_binary ? 1 : 0);
    float total = is_binary ? 1 : 0;
    for (Index k = 0; k < outputs; ++k)
      total += moments[k].gradient = std::exp(std::clamp(constant_[k] + scores[k], -60.0F, 60.0F));
    const float likelihood = (actual < 0 ? 1 : moments[actual].gradient) / total;
    for (Index k = 0; k < outputs; ++k) {
      const float p = moments[k].gradient / total;
      moments[k] = {weight * (k == actual ? p - 1 : p), weight * p * (1 - p), 1};
    }
    return likelihood;
  }

  const Targets& targets_;
  Index fold_;
  Grower grower_;
  std::vector<float> constant_;
  std::vector<float> scores_;
  std::vector<Moments> moments_;
  std::vector<std::int32_t> order_;
  std::vector<double> gains_;
  Forest forest_;
  std::vector<std::pair<std::size_t, std::size_t>> sizes_;  ///< Of the forest before each tree.
};

TreeShape shape_for(const BinnedRows& rows, const Targets& targets) {
  return {.leaves = std::clamp<Index>(rows.rows / 150, 6, 32),
          .fewest_rows = 3,
          .ridge = targets.classes > 0 ? 1.0F : 10.0F,
          .rate = rows.rows < 3'000 ? 0.06F : 0.1F,
          .columns = columns_of_a_tree(std::ssize(rows.columns))};
}

double shared_noise(std::span<const FoldFit> fits, Index outputs) {
  std::vector<double> products(outputs * outputs);
  for (const FoldFit& fit : fits) fit.add_error_products(products);
  double total = 0;
  for (Index k = 0; k < outputs; ++k) {
    for (Index l = 0; l < k; ++l) {
      total += std::pow(products[k * outputs + l], 2) /
               (products[k * outputs + k] * products[l * outputs + l] + 1e-30);
    }
  }
  return 2 * total / static_cast<double>(outputs * (outputs - 1));
}

/// Whether the last 20 trees have gained a fifth of a percent.
bool is_falling(std::span<const double> losses) {
  constexpr std::size_t patience = 20;
  return losses.size() <= patience ||
         std::ranges::min(losses) <
             0.998 * std::ranges::min(losses.first(losses.size() - patience));
}

}  // namespace

Index columns_of_a_tree(Index columns) {
  return std::min(columns, std::clamp<Index>((3 * columns + 2) / 5, 4, 64));
}

CrossFit cross_fit(const BinnedRows& rows, const Targets& targets, Key key, int threads,
                   const std::function<void()>& between_rounds) {
  constexpr Index most_trees = 300;
  constexpr Index at_once = 10;
  std::vector<FoldFit> fits;
  fits.reserve(folds);
  for (Index fold = 0; fold < folds; ++fold)
    fits.emplace_back(rows, targets, shape_for(rows, targets), fold);

  std::vector<double> losses;  // Of no tree, one tree, and so on.
  while (std::ssize(losses) < most_trees && is_falling(losses)) {
    between_rounds();
    std::array<std::array<double, folds>, at_once> found{};
    parallel_for(folds, threads, [&](Index fold, int /*worker*/) {
      for (Index i = 0; i < at_once; ++i)
        found[i][fold] = fits[fold].step(key.with(fold).with(losses.size() + i));
    });
    for (const auto& each : found) losses.push_back(std::accumulate(each.begin(), each.end(), 0.0));
  }
  const auto best = std::ranges::min_element(losses);
  if (!(*best < 0.99 * losses.front())) return {};

  CrossFit result{.gains = std::vector<double>(rows.columns.size())};
  if (targets.classes == 0 && targets.outputs > 1)
    result.shared_noise = shared_noise(fits, targets.outputs);
  for (FoldFit& fit : fits) {
    std::ranges::transform(result.gains, fit.gains(), result.gains.begin(), std::plus());
    result.forests.push_back(std::move(fit).first_trees(best - losses.begin()));
  }
  const double total = std::accumulate(result.gains.begin(), result.gains.end(), 1e-300);
  for (double& gain : result.gains) gain /= total;
  return result;
}

}  // namespace dubito::trees
