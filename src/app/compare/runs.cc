#include "app/compare/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "app/compare/compare_messages.h"
#include "app/evaluate/trial_text.h"
#include "dubito/error.h"
#include "ranks/lead.h"

namespace dubito {
namespace {

std::string file_name(const std::string& method, const Cell& cell) {
  return fmt::format("{}-repeat{}-split{}", method, cell.repeat, cell.split);
}

class CellRunner {
 public:
  CellRunner(const CompareCommand& command, const ComparePlan& plan, const CompareFolder& folder,
             const Console& console)
      : command_(command), plan_(plan), folder_(folder), console_(console) {
    for (const Entrant& entrant : plan.entrants) {
      contenders_.push_back({entrant.name, std::vector<Trial>(command.repeats * splits())});
    }
    for (Index repeat = 0; repeat < command.repeats; ++repeat) {
      for (Index split = 0; split < splits(); ++split) find_or_queue({repeat, split});
    }
  }

  std::vector<Contender> finish(Lead* lead) && {
    const Index all = std::ssize(contenders_) * command_.repeats * splits();
    if (done_ > 0) console_.note(fmt::format("Going on from {} of {} trials.", done_, all));
    Halt halt;
    const auto interrupted = [&] { return halt.requested() || console_.should_stop(); };
    const auto run = [&](Index i, int threads) {
      Desk desk(*this, cells_[i]);
      CellOrder order = order_for(cells_[i]);
      order.among_ranks = lead != nullptr;
      run_cell(command_, plan_, order, threads, interrupted, desk);
    };
    const auto hear = [&](Index i, const Letter& news) {
      Desk desk(*this, cells_[i]);
      replay(news, desk);
      return false;
    };
    run_errands({.count = std::ssize(cells_),
                 .threads = command_.fit.threads,
                 .halt = halt,
                 .run = run,
                 .brief = [&](Index i) { return brief_for(order_for(cells_[i])); },
                 .hear = hear},
                lead);
    // What every fit refuses is a fault of the command, not of a method.
    if (refused_ == all) throw InputError(contenders_.front().trials.front().failure);
    return std::move(contenders_);
  }

 private:
  /// One cell's place in the folder and the results, wherever it runs.
  class Desk final : public CellDesk {
   public:
    Desk(CellRunner& runner, const Cell& cell) : runner_(runner), cell_(cell) {}

    void note_failure(const std::string& message, bool refused) override {
      if (refused) runner_.refused_ += std::ssize(cell_.entrants);
      for (const std::size_t entrant : cell_.entrants) {
        runner_.announce(cell_, entrant, {.failure = message});
      }
    }

    void keep_fit(const TimedFit& fit) override {
      runner_.folder_.save_fit(runner_.fit_file(cell_), fit);
    }

    void keep_trial(std::size_t entrant, const Trial& trial) override {
      const ComparePlan& plan = runner_.plan_;
      runner_.folder_.save_trial(file_name(plan.entrants[entrant].name, cell_), plan.scoring,
                                 trial);
      runner_.announce(cell_, entrant, trial);
    }

   private:
    CellRunner& runner_;
    const Cell& cell_;
  };

  [[nodiscard]] Index splits() const { return std::ssize(plan_.splits.front()); }

  void find_or_queue(const Cell& place) {
    const auto first = std::ssize(cells_);
    for (std::size_t i = 0; i < plan_.entrants.size(); ++i) {
      const Entrant& entrant = plan_.entrants[i];
      if (auto trial = folder_.find_trial(file_name(entrant.name, place), plan_.scoring)) {
        enter(place, i, std::move(*trial));
        continue;
      }
      const auto shared = std::find_if(cells_.begin() + first, cells_.end(), [&](const Cell& cell) {
        return plan_.entrants[cell.entrants.front()].fit_name == entrant.fit_name;
      });
      (shared == cells_.end() ? cells_.emplace_back(place) : *shared).entrants.push_back(i);
    }
  }

  void enter(const Cell& cell, std::size_t entrant, Trial trial) {
    trial.repeat = cell.repeat;
    trial.split = cell.split;
    contenders_[entrant].trials[cell.repeat * splits() + cell.split] = std::move(trial);
    ++done_;
  }

  void announce(const Cell& cell, std::size_t entrant, const Trial& trial) {
    const std::lock_guard lock(mutex_);
    enter(cell, entrant, trial);
    const std::string name =
        fmt::format("{}, repeat {}, split {}", contenders_[entrant].name, cell.repeat, cell.split);
    if (!trial.failure.empty()) {
      if (failures_.insert(trial.failure).second) console_.warn(name + " failed: " + trial.failure);
      return;
    }
    console_.note(fmt::format("[{}/{}] {}: nll {}, fitted in {:.3g} s", done_,
                              std::ssize(contenders_) * command_.repeats * splits(), name,
                              four_digits(find_score(trial.clean.scores, "nll").value_or(NAN)),
                              *trial.seconds));
  }

  [[nodiscard]] std::string fit_file(const Cell& cell) const {
    return file_name(plan_.entrants[cell.entrants.front()].fit_name, cell);
  }

  [[nodiscard]] CellOrder order_for(const Cell& cell) const {
    return {cell, folder_.find_fit(fit_file(cell))};
  }

  const CompareCommand& command_;
  const ComparePlan& plan_;
  const CompareFolder& folder_;
  const Console& console_;
  std::vector<Contender> contenders_;
  std::vector<Cell> cells_;
  Index done_ = 0;
  std::atomic<Index> refused_ = 0;
  std::set<std::string> failures_;  ///< Each is told once.
  std::mutex mutex_;
};

}  // namespace

std::vector<Contender> run_cells(const CompareCommand& command, const ComparePlan& plan,
                                 const CompareFolder& folder, const Console& console, Lead* lead) {
  return CellRunner(command, plan, folder, console).finish(lead);
}

}  // namespace dubito
