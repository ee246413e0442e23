#include "app/compare/compare_messages.h"

#include <cstddef>
#include <string>
#include <vector>

#include "ranks/follower.h"

namespace dubito {
namespace {

Payload payload_with(const TimedFit& fit) {
  Payload payload{{{"seconds", Tensor({}, std::vector{fit.seconds})}}};
  return payload.add("model", fit.posterior.to_bytes());
}

TimedFit fit_in(const Payload& payload) {
  return {Posterior::from_bytes(payload.bytes("model")), payload.tensors.at("seconds")[0]};
}

RunRequest order_in(const Payload& request) {
  const auto methods = request.tensors.at("methods").values<double>();
  RunRequest order{
      {request.count("repeat"), request.count("split"), {methods.begin(), methods.end()}}};
  order.among_ranks = true;
  if (request.has("model")) order.fitted = fit_in(request);
  return order;
}

class RemoteSink final : public RunSink {
 public:
  RemoteSink(Follower& follower, Index item) : follower_(follower), item_(item) {}

  void note_failure(const std::string& message, bool refused) override {
    follower_.tell(item_, Payload().add("failure", message).add("refused", refused ? 1 : 0));
  }

  void keep_fit(const TimedFit& fit) override { follower_.tell(item_, payload_with(fit)); }

  void keep_trial(std::size_t compared, const Trial& trial) override {
    follower_.tell(item_, Payload().add("entrant", compared).add("trial", packed_trial(trial)));
  }

 private:
  Follower& follower_;
  Index item_;
};

}  // namespace

Payload request_payload(const RunRequest& order) {
  const auto& [repeat, split, methods] = order.run;
  Payload request = order.fitted ? payload_with(*order.fitted) : Payload();
  request.tensors["methods"] =
      Tensor({std::ssize(methods)}, std::vector<double>(methods.begin(), methods.end()));
  return request.add("repeat", repeat).add("split", split);
}

void serve_runs(const CompareCommand& command, const ComparePlan& plan, Follower& follower) {
  const auto halted = [&] { return follower.halt().requested(); };
  follower.serve([&](Index item, const Payload& request, int threads) {
    RemoteSink sink(follower, item);
    fit_and_score(command, plan, order_in(request), threads, halted, sink);
  });
}

void replay(const Payload& update, RunSink& sink) {
  if (update.has("failure")) {
    return sink.note_failure(update.text("failure"), update.count("refused") > 0);
  }
  if (update.has("model")) return sink.keep_fit(fit_in(update));
  sink.keep_trial(update.count("entrant"), unpacked_trial(update.text("trial")));
}

}  // namespace dubito
