#pragma once

#include <atomic>
#include <chrono>

namespace dubito {

using Clock = std::chrono::steady_clock;

/// A request that work should stop, which any thread may make or look at.
class StopRequest {
 public:
  void request() {
    Clock::time_point expected = never;
    since_.compare_exchange_strong(expected, Clock::now());
  }
  void withdraw() { since_ = never; }

  [[nodiscard]] bool requested() const { return since_.load() != never; }
  [[nodiscard]] bool requested_for(Clock::duration time) const {
    const Clock::time_point since = since_;
    return since != never && Clock::now() - since >= time;
  }

 private:
  static constexpr Clock::time_point never = Clock::time_point::max();
  std::atomic<Clock::time_point> since_ = never;
};

}  // namespace dubito
