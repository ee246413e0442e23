#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ops/loops/nodes.h"

/// A graph seen one level at a time: its outermost nodes, or those of one loop's step.
namespace dubito {

/// The results that one run of a loop gives.
struct Loop {
  Value recurrence;
  std::vector<Value> results;

  [[nodiscard]] const Value& start() const { return Node::of(recurrence).inputs[0]; }
  [[nodiscard]] Course course() const { return course_of(Node::of(start())); }
  [[nodiscard]] std::size_t states() const { return Node::of(recurrence).inputs.size() / 2; }
  [[nodiscard]] const Value& state(std::size_t k) const {
    return Node::of(recurrence).inputs[1 + 2 * k];
  }
  [[nodiscard]] const Value& next(std::size_t k) const {
    return Node::of(recurrence).inputs[2 + 2 * k];
  }
};

/// What a result is made from, or a state's initial value, or an entry's sequence.
inline const Value& source_of(const Value& value) { return Node::of(value).inputs.back(); }

struct Level {
  /// Each after all that it reads. The first result of a loop stands for them all.
  std::vector<Value> order;
  std::unordered_map<const Node*, Loop> loops;  ///< By that first result.
  std::vector<Value> outer;                     ///< What a step reads, and no step changes.
};

/// What `roots` need of the step of the loop that `start` starts, or of the outermost level.
Level level_of(std::span<const Value> roots, const Node* start = nullptr);

/// All of a loop's step.
Level step_of(const Loop& loop);

/// Throws InputError if a value of a step is used outside its loop, or a loop is malformed or
/// would take unreasonably long.
void check_loops(std::span<const Value> roots);

/// New values for old ones.
class Replacements {
 public:
  void set(const Value& old, const Value& value) { map_.insert_or_assign(&Node::of(old), value); }

  /// `value` itself if it has none.
  [[nodiscard]] const Value& of(const Value& value) const;
  [[nodiscard]] std::vector<Value> of(std::span<const Value> values) const;

  /// Replaces `value` by its copy over the replaced inputs.
  void rebuild(const Value& value);

  /// So for a level's ordinary nodes. `replace` must set the results of each loop.
  void rebuild(const Level& level, const std::function<void(const Loop&)>& replace);

 private:
  std::unordered_map<const Node*, Value> map_;
};

}  // namespace dubito
