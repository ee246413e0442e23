#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "inference/checkpoints/state_transfer.h"

namespace dubito {

/// Remembers the position that predicted the validation rows best.
template <class T>
class EarlyStopping {
 public:
  /// Gives up after a sixth of the steps with no gain, counted from the end of warm-up.
  EarlyStopping(Index steps, Index warmup) : steps_(steps), last_gain_(warmup) {}

  [[nodiscard]] bool due(Index step) const {
    return (step + 1) % interval == 0 || step + 1 == steps_;
  }

  /// Returns whether it is now the best.
  bool offer(Index step, double score, std::span<const T> position) {
    if (!best_.empty() && !(score > best_score_)) return false;
    if (score > best_score_) best_score_ = score;
    best_.assign(position.begin(), position.end());
    last_gain_ = std::max(last_gain_, step);
    return true;
  }

  [[nodiscard]] bool exhausted(Index step) const {
    return !best_.empty() && step - last_gain_ > std::max(steps_ / 6, 4 * interval);
  }

  [[nodiscard]] std::span<const T> best() const { return best_; }

  void transfer(const StateTransfer& saved) {
    saved.numbers("gain", last_gain_, best_score_);
    saved.list("best", best_);
  }

 private:
  static constexpr Index interval = 25;

  Index steps_;
  Index last_gain_;
  double best_score_ = -std::numeric_limits<double>::infinity();
  std::vector<T> best_;
};

}  // namespace dubito
