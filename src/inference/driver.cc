#include "inference/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "core/shape.h"
#include "core/threads.h"
#include "dubito/error.h"
#include "inference/chain.h"
#include "inference/rate_search.h"

namespace dubito {
namespace {

/// Gathers the chains' steps into calls of the user's callback.
class Reporter {
 public:
  explicit Reporter(const FitOptions& options)
      : callback_(options.progress), progress_{.steps = options.steps * options.chains} {}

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

/// One attempt at all the chains, at one rate.
template <class T>
class Run {
 public:
  Run(const Problem<T>& problem, const Recipe& recipe, const FitOptions& options, double rate)
      : problem_(problem), recipe_(recipe), options_(options), rate_(rate), reporter_(options) {
    for (const Block& block : problem.blocks) {
      columns_.emplace_back(element_count(Shape{stored_rows(), block.size}));
    }
  }

  /// Threads take whole chains if there are several, and else the shards of each batch.
  Draws finish(int threads) && {
    parallel_for(options_.chains, threads, [&](Index chain, int /*worker*/) {
      try {
        run_chain(chain, options_.chains == 1 ? threads : 1);
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
    Draws draws{.table = {}, .rate = rate_};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Parameter& parameter = problem_.blocks[i].parameter;
      draws.table.emplace(parameter.name, Tensor(concatenated({stored_rows()}, parameter.shape),
                                                 std::move(columns_[i])));
    }
    return draws;
  }

 private:
  [[nodiscard]] Index stored_rows() const { return options_.chains * std::ssize(recipe_.kept); }

  void run_chain(Index index, int threads) try {
    constexpr Index steps_per_report = 10;
    Chain<T> chain(problem_, recipe_, rate_, Key(options_.seed).with(index), threads);
    const Index keep = std::ssize(recipe_.kept);
    Index kept = 0;
    Index unreported = 0;
    for (Index step = 0; step < options_.steps && !failed_; ++step) {
      const Density density = chain.advance();
      if (kept < keep && recipe_.kept[kept] == step) store(chain.draw(), index * keep + kept++);
      if (++unreported == steps_per_report || step + 1 == options_.steps) {
        reporter_.report(std::exchange(unreported, 0), density);
      }
    }
  } catch (const InferenceError& error) {
    throw InferenceError(fmt::format("chain {} {}. Try a rate below {:g}{}.", index + 1,
                                     error.what(), rate_, recipe_.advice));
  }

  void store(std::span<const T> position, Index row) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Block& block = problem_.blocks[i];
      std::ranges::copy(block.in(position), &columns_[i][row * block.size]);
    }
  }

  const Problem<T>& problem_;
  const Recipe& recipe_;
  const FitOptions& options_;
  double rate_;
  Reporter reporter_;
  std::atomic<bool> failed_ = false;
  std::vector<std::vector<T>> columns_;
};

}  // namespace

template <class T>
Draws drive(const LogJoint& joint, const Data& data, const Recipe& recipe,
            const FitOptions& options) {
  const int threads = thread_count(options.threads);
  const Problem<T> problem(joint, data, options.batch);
  if (recipe.rate) return Run<T>(problem, recipe, options, *recipe.rate).finish(threads);

  Reporter reporter(options);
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
