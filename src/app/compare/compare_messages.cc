#include "app/compare/compare_messages.h"

#include <cstddef>
#include <string>
#include <vector>

#include "ranks/follower.h"

namespace dubito {
namespace {

Letter letter_with(const TimedFit& fit) {
  Letter letter{{{"seconds", Tensor({}, std::vector{fit.seconds})}}};
  return letter.add("model", fit.posterior.to_bytes());
}

TimedFit fit_in(const Letter& letter) {
  return {Posterior::from_bytes(letter.bytes("model")), letter.tensors.at("seconds")[0]};
}

CellOrder order_in(const Letter& brief) {
  const auto entrants = brief.tensors.at("entrants").values<double>();
  CellOrder order{
      {brief.count("repeat"), brief.count("split"), {entrants.begin(), entrants.end()}}};
  order.among_ranks = true;
  if (brief.has("model")) order.fitted = fit_in(brief);
  return order;
}

class DistantDesk final : public CellDesk {
 public:
  DistantDesk(Follower& follower, Index errand) : follower_(follower), errand_(errand) {}

  void note_failure(const std::string& message, bool refused) override {
    follower_.tell(errand_, Letter().add("failure", message).add("refused", refused ? 1 : 0));
  }

  void keep_fit(const TimedFit& fit) override { follower_.tell(errand_, letter_with(fit)); }

  void keep_trial(std::size_t entrant, const Trial& trial) override {
    follower_.tell(errand_, Letter().add("entrant", entrant).add("trial", packed_trial(trial)));
  }

 private:
  Follower& follower_;
  Index errand_;
};

}  // namespace

Letter brief_for(const CellOrder& order) {
  const auto& [repeat, split, entrants] = order.cell;
  Letter brief = order.fitted ? letter_with(*order.fitted) : Letter();
  brief.tensors["entrants"] =
      Tensor({std::ssize(entrants)}, std::vector<double>(entrants.begin(), entrants.end()));
  return brief.add("repeat", repeat).add("split", split);
}

void serve_cells(const CompareCommand& command, const ComparePlan& plan, Follower& follower) {
  const auto halted = [&] { return follower.halt().requested(); };
  follower.serve([&](Index errand, const Letter& brief, int threads) {
    DistantDesk desk(follower, errand);
    run_cell(command, plan, order_in(brief), threads, halted, desk);
  });
}

void replay(const Letter& news, CellDesk& desk) {
  if (news.has("failure")) {
    return desk.note_failure(news.text("failure"), news.count("refused") > 0);
  }
  if (news.has("model")) return desk.keep_fit(fit_in(news));
  desk.keep_trial(news.count("entrant"), unpacked_trial(news.text("trial")));
}

}  // namespace dubito
