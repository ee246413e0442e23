#include "inference/chains/chain_run.h"

#include <chrono>
#include <string>
#include <utility>

namespace dubito {
namespace {

/// Ends a step half-way, once the fit is halted.
struct Abandoned {};

/// Only a chain between steps can be saved. So a halted step has this long to end, and a chain
/// whose steps are slow hands in its record after each, to have one to fall back on.
constexpr std::chrono::milliseconds grace(1'000);
constexpr std::chrono::milliseconds slow_step(100);

/// Batches one chain's steps into reports: ten at a time, or sooner if they are slow.
class Pace {
 public:
  /// The first `reported` steps are counted already.
  Pace(ChainDesk& desk, Index reported) : desk_(desk), reported_(reported) {}

  /// `done` steps of the chain are finished.
  void note(Index done, const Density& density, Clock::time_point now) {
    constexpr Index steps_per_report = 10;
    constexpr std::chrono::milliseconds longest_silence(100);
    if (done - reported_ < steps_per_report && now - reported_at_ < longest_silence) return;
    desk_.report(done - reported_, density);
    reported_ = done;
    reported_at_ = now;
  }

  void finish(Index steps, const Density& density) {
    if (reported_ < steps) desk_.report(steps - reported_, density);
  }

 private:
  ChainDesk& desk_;
  Index reported_;
  Clock::time_point reported_at_ = Clock::now();
};

/// Until the chain is finished or halted. Returns the last step's density.
template <class T>
Density take_steps(Chain<T>& chain, bool saves, const Halt& halt, ChainDesk& desk, Pace& pace) {
  bool pulses = false;
  const Pulse pulse = [&](const Density& density) {
    pulses = true;
    pace.note(chain.steps(), density, Clock::now());
    if (halt.requested_for(saves ? grace : grace.zero())) throw Abandoned();
  };
  Density density;
  Clock::time_point last = Clock::now();
  for (bool stops = false; !stops && !chain.finished();) {
    density = chain.advance(&pulse);
    if (chain.keeps()) desk.store(std::as_bytes(chain.draw()));
    const Clock::time_point now = Clock::now();
    pace.note(chain.steps(), density, now);
    stops = halt.requested();
    const bool slow = pulses && now - last > slow_step;
    last = now;
    if (saves && (stops || slow || desk.is_awaited(now))) {
      Data state;
      chain.transfer(StateTransfer::into(state));
      desk.hand_in(chain.steps(), 0, std::move(state));
    }
  }
  return density;
}

}  // namespace

template <class T>
void run_chain(const CompiledPlan<T>& compiled, ChainOrder order, int threads, const Halt& halt,
               ChainDesk& desk) try {
  const Plan& plan = compiled.plan;
  Chain<T> chain(compiled, order.rates, chain_key(plan.request.options, order.chain), order.chain,
                 threads);
  if (!order.state.empty()) {
    chain.transfer(StateTransfer::out_of(std::exchange(order.state, {})));
  } else if (chain.keeps()) {  // A fit of no steps keeps its start.
    desk.store(std::as_bytes(chain.draw()));
  }
  Pace pace(desk, chain.steps());
  const Density density = take_steps(chain, order.saves != 0, halt, desk, pace);
  if (!chain.finished()) return;

  chain.check_end();
  if (!chain.best().empty()) desk.store(std::as_bytes(chain.best()));
  Data state;
  for (Index block = 0; block < std::ssize(order.rates); ++block) {
    Readings readings = chain.updater(block).readings();
    transfer(StateTransfer::into(state).within(std::to_string(block)), readings);
  }
  pace.finish(plan.recipe.steps, density);
  desk.hand_in(plan.recipe.steps, 1, std::move(state));
} catch (const Abandoned&) {
  return;
}

template void run_chain(const CompiledPlan<float>&, ChainOrder, int, const Halt&, ChainDesk&);
template void run_chain(const CompiledPlan<double>&, ChainOrder, int, const Halt&, ChainDesk&);

Readings readings_in(const Data& state, Index block) {
  Readings readings;
  transfer(StateTransfer::out_of(state).within(std::to_string(block)), readings);
  return readings;
}

}  // namespace dubito
