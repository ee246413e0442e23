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

/// A rank other than 0. It prepares as the Lead does and then runs errands for it, but writes no
/// file and prints nothing: its results and its failures all go to the lead.
class Follower {
 public:
  using Work = std::function<void(Index errand, const Letter& brief, int threads)>;

  /// `signalled` says whether this process has been asked to stop. If it is, so is the whole job.
  Follower(Ranks& ranks, std::function<bool()> signalled);

  /// Waits to be dismissed.
  ~Follower();

  /// Whether there is no point in preparing further.
  [[nodiscard]] bool interrupted() const { return signalled_() || dismissed_; }

  /// The threads that it has for errands, given Errands::threads.
  [[nodiscard]] int threads(int asked) const { return asked > 0 ? asked : own_cores(ranks_); }

  [[nodiscard]] int size() const { return ranks_.size(); }

  /// For the lead's next require_same.
  void declare(const std::string& value);

  /// Runs errands, several at once, until it is dismissed. What `work` throws goes to the lead.
  void serve(const Work& work);

  void give_up(const std::exception_ptr& failure);

  // For an errand that is under way.

  void tell(Index errand, Letter news);
  [[nodiscard]] const Halt& halt() const { return halt_; }

  /// Whether the lead has nudged it since this was last asked.
  bool take_nudge(Index errand);

 private:
  void listen();
  void report_signal();

  /// The next order, once there is one. Nothing if that has another subject.
  std::optional<Mail> take(Subject subject);

  Ranks& ranks_;
  std::function<bool()> signalled_;
  std::atomic<bool> signal_reported_ = false;
  std::atomic<bool> dismissed_ = false;
  Halt halt_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Mail> orders_;  ///< Rounds, their errands, and at last the dismissal.
  std::set<Index> nudged_;
  std::thread listener_;
};

}  // namespace dubito
