#include "inference/driver.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "core/threads.h"
#include "dubito/error.h"
#include "inference/footprint.h"
#include "inference/journal.h"
#include "inference/rate_search.h"

namespace dubito {
namespace {

/// Ends a step half-way, once another chain has failed or the fit is cancelled.
struct Abandoned {};

/// Only a chain between steps can be saved. So a cancelled step has this long to end, and a chain
/// whose steps are slow hands in its record after each, to have one to fall back on.
constexpr std::chrono::milliseconds grace(1'000);
constexpr std::chrono::milliseconds slow_step(100);

/// One attempt at all the chains, with one rate for each block.
template <class T>
class Run {
 public:
  Run(const CompiledPlan<T>& compiled, const std::vector<double>& rates, Journal& journal,
      Reporter& reporter)
      : compiled_(compiled),
        recipe_(compiled.plan.recipe),
        rates_(rates),
        journal_(journal),
        reporter_(reporter),
        readings_(rates.size() * recipe_.chains) {}

  /// Threads take whole chains if there are several, and else the shards of each batch.
  Draws finish(int threads) && {
    reporter_.start_at(journal_.steps_done());
    parallel_for(recipe_.chains, threads, [&](Index chain, int /*worker*/) {
      try {
        if (!stopping()) run_chain(chain, recipe_.chains == 1 ? threads : 1);
      } catch (const Abandoned&) {
        return;
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
    reporter_.throw_if_cancelled();
    return {.table = journal_.draws(), .rates = rates_, .readings = std::move(readings_)};
  }

 private:
  [[nodiscard]] bool stopping() const { return failed_ || reporter_.cancelled(); }

  void run_chain(Index index, int threads) {
    ChainRecord record = journal_.begin(index);
    if (record.ended != 0) return transfer_readings(index, StateTransfer::out_of(record.state));
    Chain<T> chain(compiled_, rates_, chain_key(compiled_.plan.request.options, index), index,
                   threads);
    if (!record.state.empty()) {
      chain.transfer(StateTransfer::out_of(std::exchange(record.state, {})));
    } else if (chain.keeps()) {  // A fit of no steps keeps its start.
      journal_.store(index, record, std::as_bytes(chain.draw()));
    }
    Pace pace(reporter_, chain.steps());
    const Density density = take_steps(index, chain, record, pace);
    if (!chain.finished()) return;

    chain.check_end();
    if (!chain.best().empty()) journal_.store(index, record, std::as_bytes(chain.best()));
    for (Index block = 0; block < std::ssize(rates_); ++block) {
      readings_[block * recipe_.chains + index] = chain.updater(block).readings();
    }
    record.steps = recipe_.steps;
    record.ended = 1;
    if (journal_.on_disk()) transfer_readings(index, StateTransfer::into(record.state));
    journal_.hand_in(index, std::move(record));
    pace.finish(recipe_.steps, density);
  }

  /// Until the chain is finished or the fit stops. Returns the last step's density.
  Density take_steps(Index index, Chain<T>& chain, ChainRecord& record, Pace& pace) {
    bool pulses = false;
    const Pulse pulse = [&](const Density& density) {
      pulses = true;
      pace.note(chain.steps(), density, Clock::now());
      if (failed_ || reporter_.cancelled_for(journal_.on_disk() ? grace : grace.zero())) {
        throw Abandoned();
      }
    };
    Density density;
    Clock::time_point last = Clock::now();
    for (bool stops = false; !stops && !chain.finished();) {
      density = chain.advance(&pulse);
      if (chain.keeps()) journal_.store(index, record, std::as_bytes(chain.draw()));
      const Clock::time_point now = Clock::now();
      pace.note(chain.steps(), density, now);
      stops = stopping();
      const bool slow = pulses && now - last > slow_step;
      last = now;
      if (journal_.on_disk() && (stops || slow || journal_.wants(index, now))) {
        hand_in(index, chain, record);
      }
    }
    return density;
  }

  void hand_in(Index index, Chain<T>& chain, ChainRecord record) {
    record.steps = chain.steps();
    chain.transfer(StateTransfer::into(record.state));
    journal_.hand_in(index, std::move(record));
  }

  void transfer_readings(Index chain, const StateTransfer& saved) {
    for (Index block = 0; block < std::ssize(rates_); ++block) {
      transfer(saved.within(std::to_string(block)), readings_[block * recipe_.chains + chain]);
    }
  }

  const CompiledPlan<T>& compiled_;
  const Recipe& recipe_;
  const std::vector<double>& rates_;
  Journal& journal_;
  Reporter& reporter_;
  std::vector<Readings> readings_;
  std::atomic<bool> failed_ = false;
};

template <class T>
Draws draw(const CompiledPlan<T>& compiled, int threads, Journal& journal, Reporter& reporter) {
  const Pulse after_step = [&](const Density& density) {
    reporter.report(0, density);
    reporter.throw_if_cancelled();
  };
  std::vector<double> rates =
      choose_rates<T>(compiled, threads, after_step,
                      [&](const std::function<double()>& run) { return journal.pilot(run); });

  // A rate that was ours to choose is ours to lower, if it fails later than the pilot looked.
  const std::span<const Recipe> blocks = compiled.plan.recipe.parts();
  const bool given =
      std::ranges::all_of(blocks, [](const Recipe& block) { return block.rate.has_value(); });
  const Index most_retries = given ? 0 : 6;
  for (Index retries = 0;; ++retries) {
    try {
      if (retries >= journal.retries()) {
        return Run<T>(compiled, rates, journal, reporter).finish(threads);
      }
    } catch (const InferenceError&) {
      if (retries >= most_retries) throw;
      journal.retry();
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!blocks[i].rate) rates[i] = lower_rate(rates[i]);
    }
  }
}

template <class T>
Draws prepare_and_draw(const Plan& plan, Reporter& reporter, std::optional<Journal>& journal) {
  const FitOptions& options = plan.request.options;
  const int threads = thread_count(options.threads);
  const CompiledPlan<T> compiled(plan);
  require_memory_for(compiled, {.chains = std::min<Index>(plan.recipe.chains, threads),
                                .threads = plan.recipe.chains == 1 ? threads : 1,
                                .checkpoints = !options.checkpoints.folder.empty()});
  return draw(compiled, threads, journal.emplace(plan, reporter), reporter);
}

}  // namespace

Posterior drive(const Plan& plan) {
  Reporter reporter(plan.request.options, plan.recipe.steps * plan.recipe.chains);
  std::optional<Journal> journal;
  try {
    Draws draws = plan.element_type() == ElementType::float32
                      ? prepare_and_draw<float>(plan, reporter, journal)
                      : prepare_and_draw<double>(plan, reporter, journal);
    journal->end_chains();
    Posterior posterior = plan.posterior(std::move(draws), plan.recipe);
    journal->finish();
    return posterior;
  } catch (const InferenceError&) {
    if (journal) journal->diverge();
    throw;
  } catch (...) {
    if (journal) journal->break_off();
    throw;
  }
}

}  // namespace dubito
