#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/compare/plan.h"

namespace dubito {

/// One fit, and the entrants that still need a trial of it.
struct Cell {
  Index repeat = 0;
  Index split = 0;
  std::vector<std::size_t> entrants{};
};

/// What it takes, besides the plan, to run a cell.
struct CellOrder {
  Cell cell;
  std::optional<TimedFit> fitted{};  ///< By an earlier run.
  bool among_ranks = false;
};

/// Where a cell leaves what it makes: in the folder, or in the post to another rank's.
class CellDesk {
 public:
  virtual ~CellDesk() = default;

  /// There is no model, since the input was `refused` or else the fit diverged.
  virtual void note_failure(const std::string& message, bool refused) = 0;

  virtual void keep_fit(const TimedFit& fit) = 0;
  virtual void keep_trial(std::size_t entrant, const Trial& trial) = 0;
};

/// Fits on one thread, and scores on `threads`. Throws Cancelled once `interrupted` says so.
void run_cell(const CompareCommand& command, const ComparePlan& plan, const CellOrder& order,
              int threads, const std::function<bool()>& interrupted, CellDesk& desk);

}  // namespace dubito
