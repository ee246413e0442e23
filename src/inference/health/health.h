#pragma once

#include <span>

#include "inference/recipe.h"
#include "model/log_joint.h"
#include "posterior/contents.h"

/// A fit's check on itself. docs/health.md gives the reason for each threshold.
namespace dubito {

/// A fit that has just ended.
struct FinishedFit {
  const Request& request;
  const Recipe& recipe;
  const LogJoint& joint;
  const PosteriorContents& contents;
  std::span<const SamplerStatistics> statistics;  ///< Of each chain, block after block.

  /// Whether each chain stored several positions along its way.
  [[nodiscard]] bool samples() const { return recipe.kept.size() > 1; }

  /// Whether its latents are too many to judge, or are hidden units that can trade places.
  [[nodiscard]] bool is_network() const;
};

Health assess(const FinishedFit& fit);

/// The part of that which needs the outcome and its rows: the score beside the baseline's,
/// collapsed parts and the mixing of a network's predictions.
void assess_predictions(const FinishedFit& fit, Health& health);

}  // namespace dubito
