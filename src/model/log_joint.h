#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dubito/model.h"
#include "graph/passes.h"
#include "model/guides/guide.h"
#include "model/observations.h"

namespace dubito {

/// The one objective of every method, for a batch of n of the N rows:
///   global_term + N/n * (the sum of row_term over the batch).
/// Under a point guide that estimates the log joint density, and under any other the ELBO.
struct LogJoint {
  /// The name of the global variable that holds N/n.
  static constexpr const char* row_weight = ":row_weight";

  Index rows = 0;  ///< N
  std::vector<Parameter> parameters;
  Value global_term = 0;          ///< Priors, Jacobians, KL terms and global observations.
  std::optional<Value> row_term;  ///< A row's log-likelihood, and the share of its own latents.
  std::vector<Value> gradients;   ///< Of the objective, by each parameter.

  Bindings latents;       ///< Each latent site's stand-in.
  Bindings observations;  ///< Each observed site's data.
  Bindings predicting;    ///< Both for a new row, whose own latents are drawn from their priors.

  Bindings deterministics;  ///< Each value that the model names, in terms of the stand-ins.

  /// For each latent site. Empty if all are points.
  std::map<std::string, std::string> estimators;

  /// The per-row latents' entries in `predicting`.
  [[nodiscard]] Bindings fresh_draws() const;

  /// What the terms run on: the user's data, and the rows' numbers if a table needs them.
  [[nodiscard]] Data completed(Data data) const;
};

/// Substitutes, fuses and differentiates, in that order.
LogJoint log_joint(const Model& model, const Observations& observations, const BoundGuide& guide);
LogJoint log_joint(const Model& model, const Data& data, const BoundGuide& guide);

}  // namespace dubito
