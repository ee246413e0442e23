#include "inference/chains/chain_run.h"

#include <chrono>
#include <string>
#include <utility>

namespace dubito {
namespace {

/// Ends a step half-way, once the fit is halted.
struct StepCancelled {};

/// Only a chain between steps can be saved. So a halted step has this long to end, and a chain
/// whose steps are slow hands in its record after each, to have one to fall back on.
constexpr std::chrono::milliseconds grace(1'000);
constexpr std::chrono::milliseconds slow_step(100);

/// Batches one chain's steps into reports: ten at a time, or sooner if they are slow.
class ProgressBatcher {
 public:
  /// The first `reported` steps are counted already.
  ProgressBatcher(ChainSink& sink, Index reported) : sink_(sink), reported_(reported) {}

  /// `done` steps of the chain are finished.
  void note(Index done, const Density& density, Clock::time_point now) {
    constexpr Index steps_per_report = 10;
    constexpr std::chrono::milliseconds longest_silence(100);
    if (done - reported_ < steps_per_report && now - reported_at_ < longest_silence) return;
    sink_.report(done - reported_, density);
    reported_ = done;
    reported_at_ = now;
  }

  void finish(Index steps, const Density& density) {
    if (reported_ < steps) sink_.report(steps - reported_, density);
  }

 private:
  ChainSink& sink_;
  Index reported_;
  Clock::time_point reported_at_ = Clock::now();
};

/// Until the chain is finished or halted. Returns the last step's density.
template <class T>
Density take_steps(Chain<T>& chain, bool saves, const StopRequest& halt, ChainSink& sink,
                   ProgressBatcher& pace) {
  bool callbacks = false;
  const GradientCallback on_gradient = [&](const Density& density) {
    callbacks = true;
    pace.note(chain.steps(), density, Clock::now());
    if (halt.requested_for(saves ? grace : grace.zero())) throw StepCancelled();
  };
  Density density;
  Clock::time_point last = Clock::now();
  for (bool stops = false; !stops && !chain.finished();) {
    density = chain.advance(&on_gradient);
    if (chain.keeps()) sink.store(std::as_bytes(chain.draw()));
    const Clock::time_point now = Clock::now();
    pace.note(chain.steps(), density, now);
    stops = halt.requested();
    const bool slow = callbacks && now - last > slow_step;
    last = now;
    if (saves && (stops || slow || sink.is_awaited(now))) {
      Data state;
      chain.transfer(StateTransfer::into(state));
      sink.hand_in(chain.steps(), 0, std::move(state));
    }
  }
  return density;
}

}  // namespace

template <class T>
void run_chain(const CompiledPlan<T>& compiled, ChainRequest order, int threads,
               const StopRequest& halt, ChainSink& sink) try {
  const Plan& plan = compiled.plan;
  Chain<T> chain(compiled, order.rates, chain_key(plan.request.options, order.chain), order.chain,
                 threads);
  if (!order.state.empty()) {
    chain.transfer(StateTransfer::out_of(std::exchange(order.state, {})));
  } else if (chain.keeps()) {  // A fit of no steps keeps its start.
    sink.store(std::as_bytes(chain.draw()));
  }
  ProgressBatcher pace(sink, chain.steps());
  const Density density = take_steps(chain, order.saves != 0, halt, sink, pace);
  if (!chain.finished()) return;

  chain.check_end();
  if (!chain.best().empty()) sink.store(std::as_bytes(chain.best()));
  Data state;
  for (Index block = 0; block < std::ssize(order.rates); ++block) {
    SamplerStatistics statistics = chain.updater(block).statistics();
    transfer(StateTransfer::into(state).within(std::to_string(block)), statistics);
  }
  pace.finish(plan.recipe.steps, density);
  sink.hand_in(plan.recipe.steps, 1, std::move(state));
} catch (const StepCancelled&) {
  return;
}

template void run_chain(const CompiledPlan<float>&, ChainRequest, int, const StopRequest&,
                        ChainSink&);
template void run_chain(const CompiledPlan<double>&, ChainRequest, int, const StopRequest&,
                        ChainSink&);

SamplerStatistics statistics_in(const Data& state, Index block) {
  SamplerStatistics statistics;
  transfer(StateTransfer::out_of(state).within(std::to_string(block)), statistics);
  return statistics;
}

}  // namespace dubito
