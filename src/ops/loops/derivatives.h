#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ops/loops/levels.h"

/// What ops/gradient.cc and ops/tangent.cc need to pass through a loop.
namespace dubito {

/// Reverse accumulation, one level at a time.
class Backward {
 public:
  using Shares = std::unordered_map<const Node*, Value>;

  Backward(const Value& objective, std::span<const Value> targets);

  /// Passes the cotangents of a level's values to all that they read. That of a target within a
  /// loop is stacked over the steps.
  void run(const Level& level, Shares& cotangents) const;

  [[nodiscard]] bool is_active(const Value& value) const {
    return active_.contains(&Node::of(value));
  }

  /// Sums `share` to the type of `value`, and adds it to that value's cotangent.
  void add(Shares& cotangents, const Value& value, const Value& share) const;

 private:
  void run_loop(const Loop& loop, Shares& cotangents) const;

  std::span<const Value> targets_;
  std::unordered_set<const Node*> guarded_;
  std::unordered_set<const Node*> active_;  ///< What depends on a target.
};

/// The tangent of a loop is the same loop, with one more state for each that moves.
class LoopTangents {
 public:
  using Known = std::unordered_map<const Node*, Tangent>;

  explicit LoopTangents(std::span<const Value> order);

  /// For a state, a recurrence or a result.
  Tangent of(const Value& value, const Known& known);

  /// Whether a state was found to move only after it had been passed, so that all must be redone.
  bool found_more() { return std::exchange(found_more_, false); }

 private:
  Tangent of_recurrence(const Node& node, const Known& known);

  std::unordered_set<const Node*> moving_;
  Index first_number_ = 0;  ///< That no state has.
  bool found_more_ = false;
};

}  // namespace dubito
