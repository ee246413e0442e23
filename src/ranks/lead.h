#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/system/stop_request.h"
#include "ranks/protocol.h"

namespace dubito {

/// Numbered pieces of work, each of which any rank can do.
struct WorkItems {
  Index count = 0;
  int threads = 0;    ///< On each rank, or 0 for its share of the cores.
  StopRequest& halt;  ///< Once it is requested no item starts, and those under way should end.

  /// Does an item on this rank.
  std::function<void(Index item, int threads)> run{};

  // One thread at a time calls these three.

  /// What another rank must know to do it.
  std::function<Payload(Index item)> request{};

  /// Takes an update of it from there. Returns whether to nudge it.
  std::function<bool(Index item, const Payload& update)> on_update{};

  /// Called once if items are slow to end after a signal. Their rank may be dead, and this one
  /// about to be killed.
  std::function<void()> salvage = [] {};
};

/// Rank 0 of a job. It does all that a single process would, but shares some work with the others.
class Lead {
 public:
  /// `signalled` says whether this process has been asked to stop.
  Lead(Ranks& ranks, std::function<bool()> signalled);

  /// Dismisses the followers, and waits for them to go.
  ~Lead();

  [[nodiscard]] int size() const { return ranks_.size(); }

  /// The threads that it has for items, given WorkItems::threads.
  [[nodiscard]] int threads(int asked) const { return asked > 0 ? asked : own_cores(ranks_); }

  /// Whether any rank has been asked to stop.
  [[nodiscard]] bool interrupted() const { return signalled_() || interrupted_rank_ != 0; }

  /// The first follower that was, or else 0.
  [[nodiscard]] int interrupted_rank() const { return interrupted_rank_; }

  /// Waits for each follower's next declaration. If one differs, throws InputError: "rank 2 ", and
  /// the complaint about its value. If a follower has failed instead, throws its failure.
  void require_same(const std::string& value,
                    const std::function<std::string(const std::string&)>& complaint);

  /// That, for a digest of what the ranks have read.
  void require_same_input(const std::string& digest);

  /// Deals the items round the ranks, and then each to the first thread that is free. A rank that
  /// gets only one gives it all its threads. It comes back once none is under way anywhere, and
  /// throws the failure of the lowest that failed, or Cancelled if the job is interrupted.
  void share(const WorkItems& items);

 private:
  struct Member {
    int cores = 1;
    std::deque<std::string> declarations;
    Index items = 0;  ///< Under way.
    std::exception_ptr failure;
  };

  /// One call of share.
  struct Round {
    const WorkItems& items;
    Index next = 0;
    std::map<Index, std::exception_ptr> failures{};
    bool halted = false;  ///< The followers have been told.
    bool salvaged = false;
  };

  void work(Index item, int threads);
  void listen();

  // With the mutex held.
  std::vector<std::vector<Index>> deal(const std::vector<int>& threads);
  void read(const Envelope& envelope);
  void on_update(const Envelope& envelope);
  void assign(int rank, Index item);
  void note_failure(Index item, const std::exception_ptr& failure);
  void watch_for_stop();
  [[nodiscard]] bool has_more() const;

  void tell_all(MessageKind kind);
  void throw_if_interrupted() const;

  Ranks& ranks_;
  std::function<bool()> signalled_;
  std::atomic<int> interrupted_rank_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Member> members_;  ///< By rank.
  std::optional<Round> round_;
  std::thread listener_;
};

/// As Lead::share, or with no lead on this process's threads.
void run_items(const WorkItems& items, Lead* lead);

}  // namespace dubito
