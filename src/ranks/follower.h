#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "core/system/stop_request.h"
#include "ranks/protocol.h"

namespace dubito {

/// A rank other than 0. It prepares as the Lead does and then runs items for it, but writes no
/// file and prints nothing: its results and its failures all go to the lead.
class Follower {
 public:
  using Work = std::function<void(Index item, const Payload& request, int threads)>;

  /// `signalled` says whether this process has been asked to stop. If it is, so is the whole job.
  Follower(Ranks& ranks, std::function<bool()> signalled);

  /// Waits to be dismissed.
  ~Follower();

  /// Whether there is no point in preparing further.
  [[nodiscard]] bool interrupted() const { return signalled_() || dismissed_; }

  /// The threads that it has for items, given WorkItems::threads.
  [[nodiscard]] int threads(int asked) const { return asked > 0 ? asked : own_cores(ranks_); }

  [[nodiscard]] int size() const { return ranks_.size(); }

  /// For the lead's next require_same.
  void declare(const std::string& value);

  /// Runs items, several at once, until it is dismissed. What `work` throws goes to the lead.
  void serve(const Work& work);

  void give_up(const std::exception_ptr& failure);

  // For an item that is under way.

  void tell(Index item, Payload update);
  [[nodiscard]] const StopRequest& halt() const { return stop_; }

  /// Whether the lead has nudged it since this was last asked.
  bool take_nudge(Index item);

 private:
  void listen();
  void report_signal();

  /// The next order, once there is one. Nothing if that has another kind.
  std::optional<Envelope> take(MessageKind kind);

  Ranks& ranks_;
  std::function<bool()> signalled_;
  std::atomic<bool> signal_reported_ = false;
  std::atomic<bool> dismissed_ = false;
  StopRequest stop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Envelope> orders_;  ///< Rounds, their items, and at last the dismissal.
  std::set<Index> nudged_;
  std::thread listener_;
};

}  // namespace dubito
