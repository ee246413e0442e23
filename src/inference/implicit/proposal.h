#pragma once

#include "dubito/posterior.h"
#include "inference/implicit/simulator.h"

namespace dubito {

/// A Gaussian over a simulator's parameters, end to end and unconstrained: the region in which a
/// critic learns the likelihood.
class GaussianProposal {
 public:
  /// With the prior's means and deviations. Throws InputError if that has no draws.
  GaussianProposal(const Simulator& simulator, Key key);

  /// About a posterior of so many rows, and as wide as one of a single row would be. A row then
  /// says much about the parameters, and the critic has that much to learn from.
  [[nodiscard]] GaussianProposal around(const Posterior& posterior, Index rows) const;

  /// Whether `other` lies within this one's bulk and is of much the same width.
  [[nodiscard]] bool resembles(const GaussianProposal& other) const;

  [[nodiscard]] Index size() const { return centre_.shape()[0]; }

  /// The model's own parameters, in units in which the proposal is standard normal.
  [[nodiscard]] Value whitened() const;

  /// The parameters' values at such a vector.
  [[nodiscard]] Bindings values_at(const Value& whitened) const;

  /// [size, size]: how the vector moves with each whitened element.
  [[nodiscard]] Tensor axes() const;

  /// The means and log scales of a narrow guide at its centre, for so many rows, by their names.
  [[nodiscard]] Data guide_start(Index rows) const;

 private:
  [[nodiscard]] Value unconstrained_vector() const;

  std::vector<const Site*> sites_;
  Value prior_precision_ = 0;
  Value centre_ = 0;
  Value root_ = 0;  ///< The Cholesky factor of the precision.
};

}  // namespace dubito
