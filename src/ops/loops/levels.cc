#include "ops/loops/levels.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "core/fail.h"

namespace dubito {
namespace {

bool is_same(const Value& a, const Value& b) { return &Node::of(a) == &Node::of(b); }

/// Walks a level, taking a loop's result as one node whose inputs are all that the loop reads.
/// Files reach it, so its depth and its time have limits.
class LevelWalker {
 public:
  Level level(std::span<const Value> roots, const Node* start) {
    Walk walked = walk(roots, start);
    // By the number of loops that must have run, and their results first. Then the results of one
    // run come after all that any of them reads, and before any of their users.
    std::unordered_map<const Node*, Index> ranks;
    for (const Value& value : walked.inside) {
      const bool is_result = Node::of(value).op->ends_loop;
      Index runs = 0;
      for (const Value& input : inputs_of(Node::of(value))) {
        const auto found = ranks.find(&Node::of(input));
        if (found != ranks.end()) runs = std::max(runs, (found->second + 1) / 2);
      }
      ranks[&Node::of(value)] = 2 * runs + (is_result ? 1 : 0);
    }
    const auto rank_of = [&](const Value& value) { return ranks.at(&Node::of(value)); };
    if (!reads_.empty()) std::ranges::stable_sort(walked.inside, {}, rank_of);

    Level level{.order = {}, .loops = {}, .outer = std::move(walked.outer)};
    std::map<std::tuple<const Node*, Index, std::vector<const Node*>>, std::vector<Loop*>> runs;
    for (const Value& value : walked.inside) {
      const Node& node = Node::of(value);
      if (role_of(node) == LoopRole::recurrence) fail("loop_recurrence: it has no numbers to use.");
      if (node.op->ends_loop) {
        std::vector<Loop*>& alike = runs[{&Node::of(node.inputs[0]), rank_of(value), node.loops}];
        if (std::ranges::any_of(alike, [&](Loop* loop) { return join(*loop, value); })) continue;
        alike.push_back(&level.loops.emplace(&node, Loop{node.inputs[1], {value}}).first->second);
      }
      level.order.push_back(value);
    }
    return level;
  }

  Level step(const Loop& loop) {
    std::vector<Value> roots = Node::of(loop.recurrence).inputs;
    for (const Value& result : loop.results) roots.push_back(source_of(result));
    Level body = level(roots, &Node::of(loop.start()));
    std::size_t states = 0;
    for (const Value& value : body.order) {
      const LoopRole role = role_of(value);
      if (role != LoopRole::state && role != LoopRole::entry) continue;
      if (!is_same(Node::of(value).inputs[0], loop.start())) fail("scan: two loops overlap.");
      states += role == LoopRole::state ? 1 : 0;
    }
    if (states != loop.states()) fail("scan: a step uses a state that has no next value.");
    return body;
  }

 private:
  struct Walk {
    std::vector<Value> inside;
    std::vector<Value> outer;
    std::unordered_set<const Node*> seen;
  };

  /// A loop with more states, as a tangent's is, also does the work of the one that it extends.
  bool join(Loop& loop, const Value& result) {
    const Value& recurrence = Node::of(result).inputs[1];
    const std::vector<Value>& own = Node::of(recurrence).inputs;
    const std::vector<Value>& held = Node::of(loop.recurrence).inputs;
    if (!is_same(recurrence, loop.recurrence)) {
      spend(std::ssize(own));
      const auto [a, b] = std::ranges::mismatch(own, held, is_same);
      if (a != own.end() && b != held.end()) return false;
      if (a != own.end()) loop.recurrence = recurrence;
    }
    loop.results.push_back(result);
    return true;
  }

  void spend(Index visits) {
    constexpr Index most_visits = 20'000'000;
    visits_ += visits;
    if (visits_ > most_visits) fail("scan: the loops are too intricate to compile.");
  }

  Walk walk(std::span<const Value> roots, const Node* start) {
    constexpr Index deepest = 8;
    if (depth_++ > deepest) fail("scan: loops nest more than {} deep.", deepest);
    Walk walked;
    std::vector<std::tuple<Value, const std::vector<Value>*, std::size_t>> path;
    const auto enter = [&](const Value& value) {
      spend(1);
      if (!walked.seen.insert(&Node::of(value)).second) return;
      if (start != nullptr && !is_inside(value, *start)) {
        walked.outer.push_back(value);
      } else {
        path.emplace_back(value, &inputs_of(Node::of(value)), 0);
      }
    };
    for (const Value& root : roots) {
      for (enter(root); !path.empty();) {
        auto& [value, inputs, next] = path.back();
        if (next < inputs->size()) {
          enter((*inputs)[next++]);
        } else {
          walked.inside.push_back(value);
          path.pop_back();
        }
      }
    }
    --depth_;
    return walked;
  }

  const std::vector<Value>& inputs_of(const Node& node) {
    if (!node.op->ends_loop) return node.inputs;
    const Node* start = &Node::of(node.inputs[0]);
    const auto remembered = [&](const Node& from) -> const Walk& {
      const auto found = reads_.find(&from);
      if (found != reads_.end()) return found->second;
      Walk walked = walk(from.inputs, start);
      if (from.op->ends_loop) walked = {{}, std::move(walked.outer), {}};
      return reads_.emplace(&from, std::move(walked)).first->second;
    };
    // Most results are of values that the recurrence needs anyway.
    const Walk& recurrence = remembered(Node::of(node.inputs[1]));
    return recurrence.seen.contains(&Node::of(node.inputs[2])) ? recurrence.outer
                                                               : remembered(node).outer;
  }

  std::unordered_map<const Node*, Walk> reads_;  ///< Of recurrences and results.
  Index visits_ = 0;
  Index depth_ = 0;
};

/// Adds the numbers that the loops of a level compute. A small value costs as much as 16.
void add_loop_work(LevelWalker& walker, const Level& level, double repeats, double& work) {
  constexpr double most_work = 1e10;
  for (const auto& [first, loop] : level.loops) {
    const double steps = repeats * static_cast<double>(loop.course().steps);
    const Level step = walker.step(loop);
    for (const std::vector<Value>* values : {&step.order, &loop.results}) {
      const double times = values == &step.order ? steps : repeats;
      for (const Value& value : *values)
        work += times * static_cast<double>(std::max<Index>(type_of(value).size(), 16));
    }
    if (work > most_work)
      fail("scan: the loops compute over {:g} numbers for one row, which is the limit.", most_work);
    add_loop_work(walker, step, steps, work);
  }
}

}  // namespace

Level level_of(std::span<const Value> roots, const Node* start) {
  return LevelWalker().level(roots, start);
}

Level step_of(const Loop& loop) { return LevelWalker().step(loop); }

void check_loops(std::span<const Value> roots) {
  if (std::ranges::any_of(roots, is_in_loop)) {
    fail(
        "scan: a value from inside a step is used outside it. Have the step give it as an output "
        "or a state.");
  }
  LevelWalker walker;
  double work = 0;
  add_loop_work(walker, walker.level(roots, nullptr), 1, work);
}

const Value& Replacements::of(const Value& value) const {
  const auto found = map_.find(&Node::of(value));
  return found != map_.end() ? found->second : value;
}

std::vector<Value> Replacements::of(std::span<const Value> values) const {
  std::vector<Value> result;
  result.reserve(values.size());
  for (const Value& value : values) result.push_back(of(value));
  return result;
}

void Replacements::rebuild(const Value& value) {
  const Node& node = Node::of(value);
  std::vector<Value> inputs = of(node.inputs);
  set(value, std::ranges::equal(inputs, node.inputs, is_same)
                 ? value
                 : Node::make(*node.op, std::move(inputs), node.attributes));
}

void Replacements::rebuild(const Level& level, const std::function<void(const Loop&)>& replace) {
  for (const Value& value : level.order) {
    if (Node::of(value).op->ends_loop) {
      replace(level.loops.at(&Node::of(value)));
    } else if (role_of(value) == LoopRole::none) {
      rebuild(value);
    }
  }
}

}  // namespace dubito
