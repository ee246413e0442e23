#pragma once

#include "app/datasets/training_set.h"
#include "app/networks/network.h"
#include "dubito/fit.h"
#include "posterior/contents.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {

/// A stock network with its likelihood, and the data to fit it to.
struct NetworkProblem {
  Encoding encoding{};                         ///< With what the likelihood learnt of the targets.
  const LikelihoodSpec* likelihood = nullptr;  ///< Null for classes.
  Model model{};
  Data data{};

  std::shared_ptr<const BoostedInputs> boosted{};

  /// Builds the model of that network, and adds the inputs that it needs to the data.
  void build(const TrainingSet& set, const Network& network);

  /// What `fit` returned for it, as a model that reads users' data.
  [[nodiscard]] PosteriorContents adopt(const Posterior& fitted) const;
};

/// Throws InputError if a target is outside the likelihood's support.
NetworkProblem pose_problem(const TrainingSet& set, const Network& network,
                            const LikelihoodSpec* likelihood);

/// The training values of one of the set's targets.
std::vector<double> target_values(const TrainingSet& set, Index target);

/// Declares and fills the inputs that weigh and group the set's rows, if it needs them. `evidence`
/// multiplies every weight.
void add_row_inputs(const TrainingSet& set, Model& model, Data& data, double evidence = 1);

}  // namespace dubito
