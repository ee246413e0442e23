#include "inference/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "core/shape.h"
#include "core/threads.h"
#include "dubito/error.h"
#include "inference/chain.h"
#include "inference/early_stopping.h"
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

/// One attempt at all the chains, at one rate.
template <class T>
class Run {
 public:
  Run(const Problem<T>& problem, const Recipe& recipe, const FitOptions& options, double rate)
      : problem_(problem),
        recipe_(recipe),
        options_(options),
        rate_(rate),
        reporter_(options, recipe),
        readings_(recipe.chains) {
    for (const Segment& segment : problem.segments) {
      columns_.emplace_back(element_count(Shape{stored_rows(), segment.size}));
    }
  }

  /// Threads take whole chains if there are several, and else the shards of each batch.
  Draws finish(int threads) && {
    parallel_for(recipe_.chains, threads, [&](Index chain, int /*worker*/) {
      try {
        run_chain(chain, recipe_.chains == 1 ? threads : 1);
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
    Draws draws{.table = {}, .rate = rate_, .readings = std::move(readings_)};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Parameter& parameter = problem_.segments[i].parameter;
      draws.table.emplace(parameter.name, Tensor(concatenated({stored_rows()}, parameter.shape),
                                                 std::move(columns_[i])));
    }
    return draws;
  }

 private:
  [[nodiscard]] Index stored_rows() const { return recipe_.chains * std::ssize(recipe_.kept); }

  void run_chain(Index index, int threads) try {
    Chain<T> chain(problem_, recipe_, rate_, chain_key(options_, index), threads);
    EarlyStopping<T> stopping(recipe_.steps, recipe_.warmup);
    const Index keep = std::ssize(recipe_.kept);
    Index kept = 0;
    Index step = 0;
    Pace pace(reporter_);
    const Pulse pulse = [&](const Density& density) {
      if (failed_) throw Abandoned();
      pace.note(step, density);
    };
    Density density;
    for (; step < recipe_.steps && !failed_ && !stopping.exhausted(step); ++step) {
      density = chain.advance(&pulse);
      if (chain.validates()) {
        if (stopping.due(step)) stopping.offer(step, chain.validation_score(), chain.draw());
      } else if (kept < keep && recipe_.kept[kept] == step) {
        store(chain.draw(), index * keep + kept++);
      }
      pace.note(step + 1, density);
    }
    if (failed_) return;
    chain.check_end();
    if (chain.validates()) store(stopping.best(), index);
    readings_[index] = chain.readings();
    pace.finish(recipe_.steps, density);
  } catch (const Abandoned&) {
    return;
  } catch (const InferenceError& error) {
    throw InferenceError(fmt::format("chain {} {}. {}.", index + 1, error.what(), advice()));
  }

  [[nodiscard]] std::string advice() const {
    if (recipe_.rate_name.empty()) return "Standardise the data, or raise acceptance";
    return fmt::format("Try a {} below {:g}{}", recipe_.rate_name, rate_, recipe_.advice);
  }

  void store(std::span<const T> position, Index row) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Segment& segment = problem_.segments[i];
      std::ranges::copy(segment.in(position), &columns_[i][row * segment.size]);
    }
  }

  const Problem<T>& problem_;
  const Recipe& recipe_;
  const FitOptions& options_;
  double rate_;
  Reporter reporter_;
  std::vector<Readings> readings_;
  std::atomic<bool> failed_ = false;
  std::vector<std::vector<T>> columns_;
};

}  // namespace

template <class T>
Draws drive(const LogJoint& joint, const Data& data, const Recipe& recipe,
            const FitOptions& options) {
  const int threads = thread_count(options.threads);
  const Problem<T> problem(joint, data, recipe.batch);
  if (recipe.rate) return Run<T>(problem, recipe, options, *recipe.rate).finish(threads);

  Reporter reporter(options, recipe);
  double rate = search_rate<T>(problem, recipe, Key(options.seed).with("pilot"), threads,
                               [&](const Density& density) { reporter.report(0, density); });
  // A rate that was ours to choose is ours to lower, if it fails later than the pilot looked.
  for (int retries = 6;; --retries, rate = lower_rate(rate)) {
    try {
      return Run<T>(problem, recipe, options, rate).finish(threads);
    } catch (const InferenceError&) {
      if (retries == 0) throw;
    }
  }
}

template Draws drive<float>(const LogJoint&, const Data&, const Recipe&, const FitOptions&);
template Draws drive<double>(const LogJoint&, const Data&, const Recipe&, const FitOptions&);

}  // namespace dubito
