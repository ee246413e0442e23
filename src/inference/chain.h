#pragma once

#include <span>
#include <string>

#include "data/batches.h"
#include "data/row_split.h"
#include "inference/objective.h"
#include "inference/recipe.h"

namespace dubito {

/// One run of an algorithm from its own start. All its randomness comes from its key.
template <class T>
class Chain {
 public:
  /// The problem and the recipe must outlive it.
  Chain(const Problem<T>& problem, const Recipe& recipe, double rate, Key key, int threads);

  /// Takes the next step. Throws InferenceError, saying when and where, if the chain has diverged.
  Density advance(const Pulse* pulse = nullptr);

  /// The position, checked as in advance.
  [[nodiscard]] std::span<const T> draw() const;

  /// A step reports the loss before its move, so the last move needs a check of its own.
  void check_end();

  /// Whether it has left rows out, and the mean log-likelihood of those at its position.
  [[nodiscard]] bool validates() const { return !split_.validation.empty(); }
  double validation_score();

  [[nodiscard]] const Readings& readings() const { return state_.readings; }

 private:
  [[nodiscard]] bool holds_sites() const;
  [[nodiscard]] bool measures(Key key) const;
  void start_segment(const Segment& segment);
  void watch(const Density& density);
  [[noreturn]] void diverge(const std::string& symptom) const;

  const Problem<T>& problem_;
  const Recipe& recipe_;
  Algorithm algorithm_;
  RowSplit split_;
  Objective<T> objective_;
  Batches batches_;
  Key start_key_;
  Key step_key_;
  State<T> state_;
  Index step_ = 0;
  double loss_limit_ = 0;
  Index steps_over_limit_ = 0;
};

}  // namespace dubito
