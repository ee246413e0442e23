#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "criticism/assessment.h"

namespace dubito {

/// The scores on rows that were corrupted.
struct ShiftedScores {
  std::string shift;    ///< As --shift names it.
  double severity = 0;  ///< A variance, or degrees.
  Scores scores{};
};

/// The sampled values of one latent site, over all its elements and draws.
struct Histogram {
  std::string site;
  double lowest = 0;
  double highest = 0;
  std::vector<double> shares{};  ///< Of equal bins from lowest to highest.
};

/// One fitted model, and all that was found about it.
struct Trial {
  Index repeat = 0;
  Index split = 0;
  std::optional<double> seconds{};  ///< The processor time of the fit, if it is known.
  std::string failure{};            ///< Why there is no model. Then nothing below is set.
  std::vector<std::string> warnings{};
  Assessment clean{};
  std::vector<ShiftedScores> shifted{};  ///< Each shift's severities in order, from 0.
  std::vector<Histogram> weights{};      ///< Of up to 6 sites, in the order of their names.
};

/// How two scores move together across the severities of a shift. NaN if either stands still.
struct Association {
  std::string shift;
  std::string first;
  std::string second;
  double pearson = 0;
  double cosine = 0;
};

/// For each shift: every measure of uncertainty with the accuracy, and the ECE with the entropy;
/// for a regression, every measure with the RMSE.
std::vector<Association> associations(std::span<const ShiftedScores> shifted);

}  // namespace dubito
