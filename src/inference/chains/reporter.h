#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "algorithms/algorithm.h"
#include "dubito/error.h"
#include "dubito/fit.h"

namespace dubito {

/// Calls the user's functions, one thread at a time, and remembers why the fit must stop.
class Reporter {
 public:
  Reporter(const FitOptions& options, Index steps) : options_(options), progress_{.steps = steps} {}

  void start_at(Index step) {
    progress_.step = step;
    has_loss_ = false;
  }

  /// If the callback returns false or throws, the fit is cancelled and it is not called again.
  void report(Index new_steps, const Density& density) {
    if (!options_.progress) return;
    const std::lock_guard lock(mutex_);
    if (cancelled_) return;
    progress_.step += new_steps;
    progress_.loss += (has_loss_ ? 0.1 : 1) * (-density.log_likelihood - progress_.loss);
    has_loss_ = has_loss_ || new_steps > 0;
    try {
      if (!options_.progress(progress_)) throw Cancelled("the fit was cancelled.");
    } catch (...) {
      reason_ = std::current_exception();
      cancelled_ = true;
    }
  }

  void note(const std::string& message) { say(options_.checkpoints.note, message); }
  void warn(const std::string& message) { say(options_.checkpoints.warn, message); }

  [[nodiscard]] bool cancelled() const { return cancelled_; }
  void throw_if_cancelled() const {
    if (cancelled_) std::rethrow_exception(reason_);
  }

 private:
  void say(const std::function<void(const std::string&)>& listener, const std::string& message) {
    const std::lock_guard lock(mutex_);
    if (listener) listener(message);
  }

  const FitOptions& options_;
  std::mutex mutex_;
  Progress progress_;
  bool has_loss_ = false;
  std::atomic<bool> cancelled_ = false;  ///< Set after the next.
  std::exception_ptr reason_;
};

}  // namespace dubito
