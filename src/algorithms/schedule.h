#pragma once

#include "dubito/tensor.h"

namespace dubito {

/// The factor on an algorithm's rate at each step, from 1 down.
struct Schedule {
  enum class Kind {
    constant,
    polynomial,  ///< (1 + t)^-0.55
    cosine,      ///< (1 + cos(pi * phase)) / 2, restarting with each cycle.
  };

  Kind kind = Kind::constant;
  Index cycle = 1;

  [[nodiscard]] double at(Index step) const;

  /// Whether the step is in the first half of a cosine cycle, whose long steps travel between
  /// modes. Only the other steps sample.
  [[nodiscard]] bool explores(Index step) const;

  /// How many of the steps before `step` sample, and the step that is the n-th to, from 0.
  [[nodiscard]] Index sampling_steps_before(Index step) const;
  [[nodiscard]] Index sampling_step(Index n) const;
};

}  // namespace dubito
