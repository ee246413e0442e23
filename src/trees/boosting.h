#pragma once

#include <functional>
#include <vector>

#include "core/key.h"
#include "ops/families/forest.h"
#include "trees/bins.h"

namespace dubito::trees {

inline constexpr Index folds = 5;

/// What boosting is to predict, for each of the binned rows.
struct Targets {
  Index classes = 0;  ///< If there are any, the values are their numbers, and the scores logits.
  Index outputs = 1;  ///< Two classes need one.
  std::vector<float> values{};   ///< [rows, outputs] for numbers, of mean 0 and variance 1.
  std::vector<float> weights{};  ///< Of mean 1.
  std::vector<Index> folds{};
};

/// It has no forests and no gains if the trees did hardly better than a constant.
struct CrossFit {
  std::vector<Forest> forests{};  ///< For each fold, fitted without it. They leave out a constant.
  std::vector<double> gains{};    ///< Each column's share of the fall in loss.

  /// Of several numbers: the mean squared correlation between the errors of two.
  double shared_noise = 0;
};

/// How many of so many columns each tree may split on.
Index columns_of_a_tree(Index columns);

/// Gradient boosting (Friedman 2001), for as long as the rows that were left out gain by it.
/// `between_rounds` may throw, to stop it.
CrossFit cross_fit(const BinnedRows& rows, const Targets& targets, Key key, int threads,
                   const std::function<void()>& between_rounds);

}  // namespace dubito::trees
