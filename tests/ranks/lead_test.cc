#include <atomic>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/errors.h"
#include "support/fake_job.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;

/// One item, as any rank sees it.
struct Turn {
  int rank = 0;
  Index item = 0;
  int threads = 0;
  const StopRequest& halt;

  void await_stop() const {
    wait_until([&] { return halt.requested(); });
  }
};

using Work = std::function<void(const Turn&)>;

void share(Lead& lead, Index count, int threads, const Work& work) {
  StopRequest halt;
  const auto run = [&](Index item, int own) { work({0, item, own, halt}); };
  lead.share({count, threads, halt, run, [](Index /*item*/) { return Payload(); }});
}

FakeJob::Follow serving(const Work& work) {
  return [work](Follower& follower, int rank) {
    follower.serve([&](Index item, const Payload& /*request*/, int threads) {
      work({rank, item, threads, follower.halt()});
    });
  };
}

void spread(FakeJob&& job, Index count, int threads, const Work& work) {
  job.run([&](Lead& lead) { share(lead, count, threads, work); }, serving(work));
}

TEST(Lead, GivesEveryRankAnItemBeforeAnyHasTwo) {
  const auto ranks_and_threads = [](Index count) {
    std::vector<std::pair<int, int>> found(count);
    spread(FakeJob(3), count, 2, [&](const Turn& turn) {
      found[turn.item] = {turn.rank, turn.threads};
    });
    return found;
  };
  using ::testing::Pair;
  EXPECT_THAT(ranks_and_threads(0), ElementsAre());
  EXPECT_THAT(ranks_and_threads(2), ElementsAre(Pair(0, 2), Pair(1, 2)));
  EXPECT_THAT(ranks_and_threads(5),
              ElementsAre(Pair(0, 1), Pair(1, 1), Pair(2, 2), Pair(0, 1), Pair(1, 1)));
}

TEST(Lead, GivesTheRestToWhicheverRankIsFree) {
  for (const int busy : {0, 1}) {
    std::vector<std::atomic<int>> times(30);
    std::atomic<int> others = 0;
    spread(FakeJob(2), 30, 1, [&](const Turn& turn) {
      if (turn.rank == busy) wait_until([&] { return others == 29; });
      others += turn.rank != busy ? 1 : 0;
      ++times[turn.item];
    });
    for (const std::atomic<int>& count : times) EXPECT_EQ(count, 1);
  }
}

TEST(Lead, HaltsEveryRankForAFailureAndKeepsItsKind) {
  const auto failing = [](int rank, auto failure) {
    return [=] {
      spread(FakeJob(3), 100, 1, [&](const Turn& turn) {
        EXPECT_LT(turn.item, 3);
        if (turn.rank == rank) throw decltype(failure)(failure);
        turn.await_stop();
        throw Cancelled("halted.");
      });
    };
  };
  using ::testing::StrEq;
  using ::testing::ThrowsMessage;
  EXPECT_THAT(failing(0, InputError("full.")), ThrowsMessage<InputError>(StrEq("full.")));
  EXPECT_THAT(failing(2, InputError("bad \xff.")), fails_with("rank 2: bad \xff."));
  EXPECT_THAT(failing(1, InferenceError("NaN.")), ThrowsMessage<InferenceError>(StrEq("NaN.")));
  EXPECT_THAT(failing(1, std::bad_alloc()), fails_with("rank 1: out of memory"));
  EXPECT_THAT(failing(2, std::logic_error("bug")), fails_with<std::runtime_error>("rank 2: bug"));
}

TEST(Lead, CanShareAgainAfterAFailure) {
  std::atomic<bool> fails = true;
  std::atomic<int> done = 0;
  const Work work = [&](const Turn& turn) {
    if (!fails) return void(done += turn.halt.requested() ? 0 : 1);
    if (turn.rank == 1) throw InferenceError("NaN.");
    turn.await_stop();
  };
  const auto twice = [&](Lead& lead) {
    EXPECT_THROW(share(lead, 3, 1, work), InferenceError);
    fails = false;
    share(lead, 20, 2, work);
  };
  FakeJob(3).run(twice, serving(work));
  EXPECT_EQ(done, 20);
}

TEST(Lead, IsCancelledByASignalToAnyRankEvenAnIdleOne) {
  for (const int rank : {0, 1, 2}) {
    FakeJob job(3);
    const Work work = [&](const Turn& turn) {
      job.signal(rank);
      turn.await_stop();
    };
    const auto lead_job = [&](Lead& lead) {
      EXPECT_THROW(share(lead, 2, 1, work), Cancelled);
      return lead.interrupted_rank();
    };
    EXPECT_EQ(job.run(lead_job, serving(work)), rank);
  }
}

TEST(Lead, SalvagesWhileARankDoesNotAnswer) {
  FakeJob job(2);
  std::atomic<int> salvaged = 0;
  StopRequest halt;
  const WorkItems items{.count = 2,
                        .threads = 1,
                        .halt = halt,
                        .run = [&](Index /*item*/, int /*threads*/) { job.signal(0); },
                        .request = [](Index /*item*/) { return Payload(); },
                        .salvage = [&] { ++salvaged; }};
  const Work deaf = [&](const Turn& /*turn*/) { wait_until([&] { return salvaged > 0; }); };
  EXPECT_THROW(job.run([&](Lead& lead) { lead.share(items); }, serving(deaf)), Cancelled);
  EXPECT_EQ(salvaged, 1);
}

TEST(Lead, TakesUpdatesInOrderNudgesAndDropsWhatFollowsALoss) {
  std::vector<Index> heard;
  StopRequest halt;
  const auto on_update = [&](Index /*item*/, const Payload& update) {
    heard.push_back(update.count("number"));
    if (heard.back() == 9) throw InputError("the disk is full.");
    return heard.back() == 7;
  };
  const WorkItems items{.count = 2,
                        .threads = 1,
                        .halt = halt,
                        .run = [](Index /*item*/, int /*threads*/) {},
                        .request = [](Index /*item*/) { return Payload().add("first", 7); },
                        .on_update = on_update};
  const auto follow = [](Follower& follower, int /*rank*/) {
    follower.serve([&](Index item, const Payload& request, int /*threads*/) {
      follower.tell(item, Payload().add("number", request.count("first")));
      wait_until([&] { return follower.take_nudge(item); });
      for (const Index number : {8, 9, 10}) follower.tell(item, Payload().add("number", number));
    });
  };
  EXPECT_THAT([&] { FakeJob(2).run([&](Lead& lead) { lead.share(items); }, follow); },
              fails_with("the disk is full."));
  EXPECT_THAT(heard, ElementsAre(7, 8, 9));
}

TEST(Lead, NamesTheFirstRankThatDiffersOrHasFailed) {
  const auto declaring = [](const std::vector<std::string>& values) {
    return [values] {
      const auto require = [](Lead& lead) {
        lead.require_same("a", [](const std::string& theirs) { return "has " + theirs; });
      };
      FakeJob(4).run(require, [&](Follower& follower, int rank) {
        if (values[rank].empty()) throw InputError("no file.");
        follower.declare(values[rank]);
      });
    };
  };
  EXPECT_NO_THROW(declaring({"a", "a", "a", "a"})());
  EXPECT_THAT(declaring({"a", "a", "b", ""}), fails_with("rank 2 has b"));
  EXPECT_THAT(declaring({"a", "a", "", "b"}), fails_with("rank 2: no file."));
}

TEST(Lead, DoesNotWaitForTheItemsOfARankThatHasGivenUp) {
  const auto lead_job = [](Lead& lead) { share(lead, 2, 1, [](const Turn& /*turn*/) {}); };
  const auto give_up = [](Follower& /*follower*/, int /*rank*/) { throw InputError("no."); };
  EXPECT_THAT([&] { FakeJob(2).run(lead_job, give_up); }, fails_with("rank 1: no."));
}

}  // namespace
}  // namespace dubito
