#include "app/compare_cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>
#include <set>
#include <sstream>

#include "app/calibrating.h"
#include "app/examination.h"
#include "app/fitting.h"
#include "app/trial_text.h"
#include "core/threads.h"
#include "dubito/error.h"
#include "inference/left_out.h"

namespace dubito {
namespace {

/// One fit, and the entrants that still need a trial of it.
struct Cell {
  Index repeat = 0;
  Index split = 0;
  std::vector<std::size_t> entrants{};

  [[nodiscard]] std::string file_name(const std::string& method) const {
    return fmt::format("{}-repeat{}-split{}", method, repeat, split);
  }
};

/// Unlike the clock's, it does not depend on what else the machine is doing.
double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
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

  std::vector<Contender> finish() && {
    const Index all = std::ssize(contenders_) * command_.repeats * splits();
    if (done_ > 0) console_.note(fmt::format("Going on from {} of {} trials.", done_, all));
    const int threads = thread_count(command_.fit.threads);
    parallel_for(std::ssize(cells_), threads, [&](Index index, int /*worker*/) {
      run(cells_[index], cells_.size() == 1 ? threads : 1);
    });
    // What every fit refuses is a fault of the command, not of a method.
    if (refused_ == all) throw InputError(contenders_.front().trials.front().failure);
    return std::move(contenders_);
  }

 private:
  [[nodiscard]] Index splits() const { return std::ssize(plan_.splits.front()); }

  void find_or_queue(const Cell& place) {
    const auto first = std::ssize(cells_);
    for (std::size_t i = 0; i < plan_.entrants.size(); ++i) {
      const Entrant& entrant = plan_.entrants[i];
      if (auto trial = folder_.find_trial(place.file_name(entrant.name), plan_.scoring)) {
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

  void run(const Cell& cell, int scoring_threads) {
    // The plan has said how the data was read, and the trials keep the warnings.
    std::ostringstream unread;
    const Console silent{.out = unread, .err = unread, .interrupted = console_.interrupted};
    silent.throw_if_interrupted();
    const Entrant& first = plan_.entrants[cell.entrants.front()];
    const std::string name = cell.file_name(first.fit_name);
    std::optional<TimedFit> fitted = folder_.find_fit(name);
    const bool is_new = !fitted;
    TrainingSet set;
    try {
      set = plan_.dataset.encode(plan_.splits[cell.repeat][cell.split], silent);
      // The fit is not told of the test rows at all.
      if (is_new) fitted = timed_fit(first, cell, {set.encoding, set.training}, silent);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (dynamic_cast<const InputError*>(&error) != nullptr) refused_ += std::ssize(cell.entrants);
      for (const std::size_t entrant : cell.entrants) {
        announce(cell, entrant, {.failure = error.what()});
      }
      return;
    }
    if (is_new) folder_.save_fit(name, *fitted);

    for (const std::size_t index : cell.entrants) {
      const Entrant& entrant = plan_.entrants[index];
      const DrawOptions draws{.draws = command_.draws,
                              .seed = command_.fit.seed + cell.repeat,
                              .threads = scoring_threads,
                              .deterministic = entrant.use == Entrant::Use::without_noise};
      Trial trial =
          test(predictor_for(entrant, fitted->posterior, draws, set, silent), set, silent);
      trial.seconds = fitted->seconds;
      folder_.save_trial(cell.file_name(entrant.name), plan_.scoring, trial);
      announce(cell, index, trial);
    }
  }

  [[nodiscard]] TimedFit timed_fit(const Entrant& entrant, const Cell& cell, const TrainingSet& set,
                                   const Console& console) const {
    FitCommand fit = command_.fit;
    fit.seed += cell.repeat;
    fit.chains = entrant.chains;
    fit.threads = 1;
    const double start = thread_seconds();
    return {fit_set(fit, entrant.method, set, console), thread_seconds() - start};
  }

  static Predictor predictor_for(const Entrant& entrant, const Posterior& posterior,
                                 const DrawOptions& draws, const TrainingSet& set,
                                 const Console& console) {
    Predictor predictor(posterior, draws);
    if (entrant.use != Entrant::Use::calibrated) return predictor;
    const Examples rows = set.training.pick(left_out_rows(PosteriorContents::of(posterior).record));
    return {calibrate_on(predictor, predictor.chunks(rows, console), /*by_class=*/false, console),
            draws};
  }

  [[nodiscard]] Trial test(const Predictor& predictor, const TrainingSet& set,
                           const Console& console) const {
    const Chunks rows = [&](const UseChunk& use) {
      Index left = command_.test_rows.value_or(std::numeric_limits<Index>::max());
      for (const Examples& part : plan_.test.empty() ? std::vector{set.held_out} : plan_.test) {
        const Index count = std::min(left, part.rows());
        predictor.chunks(part.slice(0, count), console)(use);
        left -= count;
      }
    };
    return examine(predictor, rows,
                   {command_.level, command_.bins, command_.stress, /*for_report=*/true, plan_.ood},
                   console);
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
                                 const CompareFolder& folder, const Console& console) {
  return CellRunner(command, plan, folder, console).finish();
}

}  // namespace dubito
