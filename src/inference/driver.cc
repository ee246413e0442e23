#include "inference/driver.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "core/threads.h"
#include "dubito/error.h"
#include "inference/chain.h"
#include "inference/draw_table.h"
#include "inference/rate_search.h"

namespace dubito {
namespace {

/// Gathers the chains' steps into calls of the user's callback.
class Reporter {
 public:
  Reporter(const FitOptions& options, const Recipe& recipe)
      : callback_(options.progress), progress_{.steps = recipe.steps * recipe.chains} {}

  /// Throws Cancelled if the callback asks for that.
  void report(Index new_steps, const Density& density) {
    if (!callback_) return;
    const std::lock_guard lock(mutex_);
    const double weight = progress_.step == 0 ? 1 : 0.1;
    progress_.step += new_steps;
    progress_.loss += weight * (-density.log_likelihood - progress_.loss);
    if (!callback_(progress_)) throw Cancelled("the fit was cancelled.");
  }

 private:
  const std::function<bool(const Progress&)>& callback_;
  Progress progress_;
  std::mutex mutex_;
};

/// Batches one chain's steps into reports: ten at a time, or sooner if they are slow.
class Pace {
 public:
  explicit Pace(Reporter& reporter) : reporter_(reporter) {}

  /// `done` steps of the chain are finished.
  void note(Index done, const Density& density) {
    constexpr Index steps_per_report = 10;
    constexpr std::chrono::milliseconds longest_silence(100);
    const Clock::time_point now = Clock::now();
    if (done - reported_ < steps_per_report && now - reported_at_ < longest_silence) return;
    reporter_.report(done - reported_, density);
    reported_ = done;
    reported_at_ = now;
  }

  void finish(Index steps, const Density& density) {
    if (reported_ < steps) reporter_.report(steps - reported_, density);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Reporter& reporter_;
  Index reported_ = 0;
  Clock::time_point reported_at_ = Clock::now();
};

/// Ends a step early, once another chain has failed or been cancelled.
struct Abandoned {};

/// One attempt at all the chains, with one rate for each block.
template <class T>
class Run {
 public:
  Run(const CompiledPlan<T>& compiled, const std::vector<double>& rates)
      : compiled_(compiled),
        recipe_(compiled.plan.recipe),
        options_(compiled.plan.request.options),
        rates_(rates),
        reporter_(options_, recipe_),
        readings_(rates.size() * recipe_.chains),
        table_(compiled, recipe_.chains * std::ssize(recipe_.kept)) {}

  /// Threads take whole chains if there are several, and else the shards of each batch.
  Draws finish(int threads) && {
    parallel_for(recipe_.chains, threads, [&](Index chain, int /*worker*/) {
      try {
        run_chain(chain, recipe_.chains == 1 ? threads : 1);
      } catch (const Abandoned&) {
        return;
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
    return {.table = std::move(table_).take(), .rates = rates_, .readings = std::move(readings_)};
  }

 private:
  void run_chain(Index index, int threads) {
    Chain<T> chain(compiled_, rates_, chain_key(options_, index), index, threads);
    Index row = index * std::ssize(recipe_.kept);
    Pace pace(reporter_);
    const Pulse pulse = [&](const Density& density) {
      if (failed_) throw Abandoned();
      pace.note(chain.steps(), density);
    };
    Density density;
    if (chain.keeps()) table_.store(chain.draw(), row++);  // A fit of no steps keeps its start.
    while (!chain.finished() && !failed_) {
      density = chain.advance(&pulse);
      if (chain.keeps()) table_.store(chain.draw(), row++);
      pace.note(chain.steps(), density);
    }
    if (failed_) return;
    chain.check_end();
    if (!chain.best().empty()) table_.store(chain.best(), row);
    for (Index block = 0; block < std::ssize(rates_); ++block) {
      readings_[block * recipe_.chains + index] = chain.updater(block).readings();
    }
    pace.finish(recipe_.steps, density);
  }

  const CompiledPlan<T>& compiled_;
  const Recipe& recipe_;
  const FitOptions& options_;
  const std::vector<double>& rates_;
  Reporter reporter_;
  std::vector<Readings> readings_;
  std::atomic<bool> failed_ = false;
  DrawTable<T> table_;
};

}  // namespace

template <class T>
Draws drive(const Plan& plan) {
  const FitOptions& options = plan.request.options;
  const int threads = thread_count(options.threads);
  const CompiledPlan<T> compiled(plan);
  Reporter reporter(options, plan.recipe);
  std::vector<double> rates = choose_rates<T>(
      compiled, threads, [&](const Density& density) { reporter.report(0, density); });

  // A rate that was ours to choose is ours to lower, if it fails later than the pilot looked.
  const std::span<const Recipe> blocks = plan.recipe.parts();
  const bool given =
      std::ranges::all_of(blocks, [](const Recipe& block) { return block.rate.has_value(); });
  for (int retries = given ? 0 : 6;; --retries) {
    try {
      return Run<T>(compiled, rates).finish(threads);
    } catch (const InferenceError&) {
      if (retries == 0) throw;
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!blocks[i].rate) rates[i] = lower_rate(rates[i]);
    }
  }
}

template Draws drive<float>(const Plan&);
template Draws drive<double>(const Plan&);

}  // namespace dubito
