#include "inference/chains/chain_messages.h"

#include <chrono>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "ranks/follower.h"

namespace dubito {
namespace {

void transfer(const StateTransfer& brief, ChainOrder& order) {
  brief.numbers("order", order.chain, order.saves);
  brief.list("rates", order.rates);
  brief.nested("state", order.state);
}

/// All that a chain has done at its desk since the last letter, but for the draws' bytes.
struct News {
  Index draws = 0;
  Index new_steps = 0;
  Density density;

  Index hands_in = 0;
  Index steps = 0;
  Index ended = 0;
  Data state;

  void transfer(const StateTransfer& letter) {
    letter.numbers("news", draws, new_steps, density.log_likelihood, hands_in, steps, ended);
    letter.nested("state", state);
  }
};

/// A small model takes some 100,000 steps a second, so its news is gathered into fewer letters.
class DistantDesk final : public ChainDesk {
 public:
  DistantDesk(Follower& follower, Index errand) : follower_(follower), errand_(errand) {}

  void store(std::span<const std::byte> draw) override {
    constexpr std::size_t enough = std::size_t{1} << 20U;
    draws_.insert(draws_.end(), draw.begin(), draw.end());
    ++news_.draws;
    if (draws_.size() >= enough) post();
  }

  void report(Index new_steps, const Density& density) override {
    constexpr std::chrono::milliseconds longest_silence(50);
    news_.new_steps += new_steps;
    news_.density = density;
    if (Clock::now() - posted_at_ >= longest_silence) post();
    awaited_ = awaited_ || follower_.take_nudge(errand_);
  }

  bool is_awaited(Clock::time_point /*now*/) override { return awaited_; }

  void hand_in(Index steps, Index ended, Data state) override {
    news_.hands_in = 1;
    news_.steps = steps;
    news_.ended = ended;
    news_.state = std::move(state);
    awaited_ = false;
    post();
  }

 private:
  void post() {
    Letter letter;
    news_.transfer(StateTransfer::into(letter.tensors));
    letter.add("draws", draws_);
    news_ = {.density = news_.density, .state = {}};
    draws_.clear();
    follower_.tell(errand_, std::move(letter));
    posted_at_ = Clock::now();
  }

  Follower& follower_;
  Index errand_;
  News news_;
  std::vector<std::byte> draws_;
  Clock::time_point posted_at_ = Clock::now();
  bool awaited_ = false;
};

}  // namespace

Letter brief_for(ChainOrder order) {
  Letter brief;
  transfer(StateTransfer::into(brief.tensors), order);
  return brief;
}

template <class T>
void serve_chains(const CompiledPlan<T>& compiled, Follower& follower) {
  follower.serve([&](Index errand, const Letter& brief, int threads) {
    ChainOrder order;
    transfer(StateTransfer::out_of(brief.tensors), order);
    DistantDesk desk(follower, errand);
    run_chain(compiled, std::move(order), threads, follower.halt(), desk);
  });
}

template void serve_chains(const CompiledPlan<float>&, Follower&);
template void serve_chains(const CompiledPlan<double>&, Follower&);

bool replay(const Letter& letter, ChainDesk& desk) {
  News news;
  news.transfer(StateTransfer::out_of(letter.tensors));
  const std::span<const std::byte> draws = letter.bytes("draws");
  for (Index draw = 0; draw < news.draws; ++draw) {
    const Index width = std::ssize(draws) / news.draws;
    desk.store(draws.subspan(draw * width, width));
  }
  if (news.hands_in != 0) desk.hand_in(news.steps, news.ended, std::move(news.state));
  if (news.new_steps > 0) desk.report(news.new_steps, news.density);
  return news.hands_in != 0;
}

}  // namespace dubito
