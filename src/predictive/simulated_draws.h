#pragma once

#include <span>
#include <vector>

#include "dubito/predictive.h"
#include "dubito/uncertainty.h"
#include "dubito/value.h"
#include "predictive/likelihoods/draw_set.h"

namespace dubito {

/// One target of a predictive of any family, as the distribution of values simulated from each
/// row's draws. It asks a family only to draw. Every row gets the same evenly spread noise, so the
/// result needs no seed, and changes smoothly with the row's parameters.
class SimulatedDraws final : public RowDistribution {
 public:
  static constexpr Index samples = 4096;

  SimulatedDraws(const Predictive& predictive, Index target);

  [[nodiscard]] Index rows() const { return rows_; }

  /// As RegressionMixture's. It is quickest on rows in their order.
  [[nodiscard]] bool select(Index row);

  /// The mean and the two variances: exact if the family has formulas. Where there is no mean, the
  /// median stands for it.
  [[nodiscard]] RegressionPrediction moments() const;

  [[nodiscard]] TargetSupport support() const override { return support_; }
  [[nodiscard]] double mass(Side side, double y) const override;
  [[nodiscard]] double quantile(Side side, double tail) const override;

 private:
  void simulate_from(Index first);

  /// Of each row of the run, for `count` evenly spaced draws.
  [[nodiscard]] std::vector<Tensor> of_draws(std::span<const Value> values, Index count) const;

  Index rows_ = 0;
  Index draws_ = 0;
  Data varying_;  ///< The parameters that differ between rows, as [rows, draws, shape...].

  // Of each draw.
  std::vector<Value> bounds_;
  std::vector<Value> formulas_;  ///< Its mean and variance, if the family has them.
  Index formula_draws_ = 0;      ///< How many draws those are computed for.

  Value value_ = 0;
  Data sample_data_;  ///< What value_ reads of each sample.
  Index sample_count_ = samples;

  // Of a run of rows.
  Index first_ = 0;
  Tensor run_values_;
  std::vector<Tensor> run_bounds_;
  mutable std::vector<Tensor> run_moments_;  ///< Once they are asked for.

  // Of the selected row.
  Index place_ = 0;  ///< In the run.
  std::vector<double> sorted_;
  TargetSupport support_;
};

}  // namespace dubito
