#include "core/system/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/system/cores.h"

namespace dubito {
namespace {

using Work = std::function<void(int)>;

thread_local bool is_sharing = false;

/// A thread that takes offers from one other.
class Worker {
 public:
  explicit Worker(int number) : thread_([this, number] { serve(number); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    announce(State::stopped);
    thread_.join();
  }

  void offer(const Work& work) {
    work_ = &work;
    announce(State::offered);
  }

  /// Withdraws the offer, or else waits until the work is done.
  void finish() {
    if (change(State::offered, State::idle)) return;
    wait_until([this] { return state_ == State::idle; });
  }

 private:
  enum class State { idle, offered, working, stopped };

  void serve(int number) {
    is_sharing = true;
    set_default_threads(1);
    unbind_thread();
    while (state_ != State::stopped) {
      wait_until([this] { return state_ != State::idle; });
      if (!change(State::offered, State::working)) continue;
      (*work_)(number);
      announce(State::idle);
    }
  }

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void announce(State state) {
    {
      const std::lock_guard lock(mutex_);
      state_ = state;
    }
    changed_.notify_all();
  }

  /// Polls at first, since the next layer or step mostly comes sooner than a sleeper could wake.
  template <class Condition>
  void wait_until(const Condition& holds) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point patience = Clock::now() + std::chrono::milliseconds(1);
    while (Clock::now() < patience) {
      if (holds()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, holds);
  }

  std::atomic<State> state_ = State::idle;
  const Work* work_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;  // Last, so that it starts once the rest is made.
};

thread_local std::vector<std::unique_ptr<Worker>> pool;

/// A child has only the thread that forked. Its workers can be neither joined nor destroyed.
void abandon_pool() {
  for (std::unique_ptr<Worker>& worker : pool) {
    [[maybe_unused]] const Worker* const abandoned = worker.release();
  }
  pool.clear();
}

/// Returns how many it has, up to `wanted`. If the system gives no more, fewer do the work.
int grow_pool(int wanted) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, abandon_pool);
  try {
    while (std::ssize(pool) < wanted) {
      pool.push_back(std::make_unique<Worker>(static_cast<int>(pool.size()) + 1));
    }
  } catch (const std::system_error&) {
    return static_cast<int>(pool.size());
  }
  return wanted;
}

}  // namespace

void share_work(int workers, const Work& work) {
  if (is_sharing) return work(0);
  const int others = grow_pool(workers - 1);
  is_sharing = true;
  for (int i = 0; i < others; ++i) pool[i]->offer(work);
  work(0);
  for (int i = 0; i < others; ++i) pool[i]->finish();
  is_sharing = false;
}

}  // namespace dubito
