#pragma once

#include <functional>
#include <vector>

#include "algorithms/lbfgs.h"
#include "inference/chains/objective.h"

namespace dubito {

/// The ELBO of a Gaussian guide, over fixed pairs of opposite draws. Their second moments are
/// exact if there are more pairs than elements, and then so is the ELBO of a Gaussian posterior.
class FixedElbo {
 public:
  using Numbers = std::vector<double>;

  /// `on_pass` is told the loss of a row after each pass over the draws.
  FixedElbo(const Problem<double>& problem, Index pairs, Key key,
            std::function<void(double)> on_pass);

  /// At [means, log scales].
  algorithms::Iterate of_mean_field(Numbers position);

  struct FullRank {
    Numbers mean;
    Numbers cholesky;  ///< L, of the covariance.
    double elbo = 0;
    Numbers gradient{};   ///< The mean of the log joint's, g.
    Numbers curvature{};  ///< The mean of g e' for the draws e, which by Stein's lemma is E[H] L.
  };
  FullRank of_full_rank(Numbers mean, Numbers cholesky);

 private:
  /// The ELBO at mean + step(e), less the logarithm of the guide's volume. `use` gets each e, its
  /// step, and its share of the mean gradient.
  double pass(const Numbers& mean, const std::function<Numbers(const Numbers&)>& step,
              const std::function<void(const Numbers&, const Numbers&, const Numbers&)>& use);

  Index size_;
  Index pairs_;
  Numbers noise_;  ///< [size][pairs]
  Objective<double> objective_;
  std::vector<Index> rows_;
  std::function<void(double)> on_pass_;
};

}  // namespace dubito
