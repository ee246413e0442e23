#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/posterior.h"

/// Asking a posterior how well its model does. `data` holds the inputs and the site that the
/// posterior predicts, as for fit. See docs/library.md.
namespace dubito {

/// A score of a prediction, given what was observed as [rows, the site's shape...].
using Metric = std::function<double(const Predictive& predictive, const Tensor& observed)>;

/// For any family: "log-likelihood", the mean over rows.
/// Of the predictive mean: "mse", "rmse", "mae" and "r2".
/// For Categorical and Bernoulli: "accuracy", "brier" and "ece". For any other: "crps".
Metric metric_named(const std::string& name);

double evaluate(const Posterior& posterior, const Data& data, const std::string& metric,
                const DrawOptions& options = {});
double evaluate(const Posterior& posterior, const Data& data, const Metric& metric,
                const DrawOptions& options = {});

/// One number from a whole data set's values of the site, row after row.
using Statistic = std::function<double(std::span<const double> values)>;

struct PredictiveCheck {
  std::vector<double> replicated{};  ///< The statistic of one simulated data set for each draw.
  double observed = 0;

  /// The share of the replicated values that are at least the observed one. Near 0 or 1, the
  /// model cannot reproduce this feature of the data.
  double p_value = 0;
};

PredictiveCheck predictive_check(const Posterior& posterior, const Data& data,
                                 const Statistic& statistic, const DrawOptions& options = {});

struct SummaryOptions {
  std::vector<std::string> sites{};  ///< By default every latent site that is not per row.
  std::vector<double> probabilities{0.05, 0.5, 0.95};
  Index draws = 1'000;  ///< From a guide. A sampler's draws are all used.
  std::uint64_t seed = 0;
};

/// The marginal posterior of one element of a site.
struct Marginal {
  std::string name{};  ///< As "tau", "theta[3]" or "theta[Choate]".
  double mean = 0;
  double std = 0;
  std::vector<double> quantiles{};

  /// Rank-normalised split R-hat and bulk effective sample size, where chains made the draws.
  std::optional<double> r_hat{};
  std::optional<double> ess{};
};

struct Summary {
  std::vector<double> probabilities{};  ///< Of each marginal's quantiles.
  std::vector<Marginal> marginals{};

  /// Throws InputError if there is none of this name.
  [[nodiscard]] const Marginal& at(const std::string& name) const;

  /// A table, with a line for each marginal.
  [[nodiscard]] std::string text() const;
};

Summary summarise(const Posterior& posterior, const SummaryOptions& options = {});

}  // namespace dubito
