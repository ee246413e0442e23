#pragma once

#include <optional>

#include "app/networks/network_problem.h"

namespace dubito {

/// A short fit, and what it predicts of some of its own rows.
struct Pilot {
  std::vector<Index> positions;  ///< Of those rows among the training rows.
  Examples rows;
  Predictive predictive;

  [[nodiscard]] double actual(Index row, Index target) const {
    return rows.targets[row * std::ssize(rows.targets) / rows.rows() + target];
  }
};

/// An eighth of the fit that is `asked` for, by the default sampler. Nothing if it diverges.
std::optional<Pilot> run_pilot(const NetworkProblem& problem, const TrainingSet& set,
                               Index most_rows, const FitOptions& asked, const Console& console);

}  // namespace dubito
