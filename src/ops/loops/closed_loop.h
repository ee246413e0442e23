#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ops/loops/levels.h"

/// A loop as it runs: one node, whose inputs are all that its step reads from outside, and whose
/// output holds all its results.
namespace dubito {

/// Where the results lie, in elements of a row.
struct LoopLayout {
  /// A state's values: all steps + 1 of them if a result stacks it, and else two that alternate.
  struct History {
    Index offset = 0;
    bool whole = false;
  };
  struct Place {
    Index offset = 0;
    bool in_history = false;
    bool in_trailer = false;  ///< A tile's share of a sum over the rows.
  };

  explicit LoopLayout(const Loop& loop);

  std::vector<History> states;
  std::vector<Place> results;
  Index size = 1;
  Index trailer = 0;
};

/// A loop with those within it closed.
struct ClosedStep {
  Course course;
  LoopLayout layout;
  std::vector<Value> order;                       ///< Of the step's nodes.
  std::vector<Value> outer;                       ///< What the closed node's inputs stand for.
  std::unordered_map<const Node*, Index> inputs;  ///< The place of each in `outer`.
  std::vector<Value> states;
  std::vector<Value> nexts;
  std::vector<Value> sources;  ///< Of the results.
  std::vector<LoopRole> roles;
};

/// Runs each node of each step by its own kernel.
template <class T>
Code<T> kernel_steps(const ClosedStep& step, Index lanes);

/// Runs a step of small global values number by number. None if it is not one.
template <class T>
std::optional<Code<T>> scalar_steps(const ClosedStep& step);

}  // namespace dubito
