#include "ops/loops/nodes.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/passes.h"
#include "ops/registry.h"

namespace dubito {
namespace {

struct LoopOp {
  static constexpr auto make_runnable = close_loops;

  static Course course(const Node& node) {
    if (node.inputs.empty() || role_of(node.inputs[0]) != LoopRole::start)
      fail("{}: its first input must be the start of a loop.", node.op->name);
    return course_of(Node::of(node.inputs[0]));
  }

  /// A step is traced with its types, so a later substitution cannot give it rows.
  static void require_fitting_rows(const Node& node, const Value& value) {
    if (!value.per_row() || course(node).per_row) return;
    fail(
        "scan: the loop was built on global values, but one of them now has rows. Declare that "
        "site with random_per_row.");
  }

  /// The second input, which must be known before the loop starts.
  static const Value& source(const Node& node) {
    course(node);
    require_fitting_rows(node, node.inputs[1]);
    if (is_inside(node.inputs[1], Node::of(node.inputs[0])))
      fail("{}: its source depends on its own loop.", node.op->name);
    return node.inputs[1];
  }
};

/// Its integers are its Course.
struct LoopStart : LoopOp {
  static constexpr std::string_view name = "loop_start";
  static constexpr Index inputs = 0;
  static constexpr Index integers = 3;
  static constexpr bool starts_loop = true;

  static Type infer(const Node& node) {
    constexpr Index exact_in_float = Index{1} << 24;
    if (const Index steps = course_of(node).steps; steps < 1 || steps > exact_in_float)
      fail("scan: it has {} steps, but needs from 1 to {}.", steps, exact_in_float);
    return {};
  }
};

/// Its integer is its number.
struct LoopState : LoopOp {
  static constexpr std::string_view name = "loop_state";
  static constexpr Index inputs = 2;
  static constexpr Index integers = 1;

  static Type infer(const Node& node) {
    if (const Index number = node.attributes.integers[0]; number < 0 || number > Index{1} << 40)
      fail("loop_state: {} is no number for a state.", number);
    return {.shape = source(node).shape(), .per_row = course(node).per_row};
  }
};

struct LoopEntry : LoopOp {
  static constexpr std::string_view name = "loop_entry";
  static constexpr Index inputs = 2;
  static constexpr auto tangent = linear_tangent;

  static Type infer(const Node& node) {
    const Type& sequence = type_of(source(node));
    if (sequence.shape.empty() || sequence.shape[0] != course(node).steps) {
      fail("scan: a sequence has shape {}, but needs a first axis of {} steps.",
           to_string(sequence.shape), course(node).steps);
    }
    return {.shape = without_first_axis(sequence.shape), .per_row = sequence.per_row};
  }
};

bool belongs(const Value& value, LoopRole role, const Node& user) {
  return role_of(value) == role &&
         &Node::of(Node::of(value).inputs[0]) == &Node::of(user.inputs[0]);
}

struct LoopRecurrence : LoopOp {
  static constexpr std::string_view name = "loop_recurrence";
  static constexpr Index inputs = any_count;

  static Type infer(const Node& node) {
    const bool per_row = course(node).per_row;
    std::unordered_set<const Node*> states;
    for (std::size_t k = 1; k < node.inputs.size(); k += 2) {
      const Value& state = node.inputs[k];
      if (k + 1 == node.inputs.size() || !belongs(state, LoopRole::state, node) ||
          !states.insert(&Node::of(state)).second) {
        fail("loop_recurrence: takes each state of its loop once, and then its next value.");
      }
      const Value& next = node.inputs[k + 1];
      require_fitting_rows(node, next);
      if (next.shape() != state.shape()) {
        fail("scan: state {} has shape {}, but the step gives it shape {}.", k / 2,
             to_string(state.shape()), to_string(next.shape()));
      }
    }
    return {.per_row = per_row};
  }
};

template <LoopRole role>
struct LoopResult : LoopOp {
  static constexpr std::string_view name = role == LoopRole::last     ? "loop_last"
                                           : role == LoopRole::stack  ? "loop_stack"
                                           : role == LoopRole::shares ? "loop_shares"
                                                                      : "loop_total";
  static constexpr Index inputs = 3;
  static constexpr bool ends_loop = true;

  static Type infer(const Node& node) {
    const Course whole = course(node);
    const Value& value = node.inputs[2];
    if (!belongs(node.inputs[1], LoopRole::recurrence, node) ||
        (role == LoopRole::last && !belongs(value, LoopRole::state, node))) {
      fail("{}: its inputs are not those of one loop.", name);
    }
    require_fitting_rows(node, value);
    if (role == LoopRole::last || role == LoopRole::total) return type_of(value);
    return {.shape = concatenated({whole.steps}, value.shape()),
            .per_row = role == LoopRole::stack ? whole.per_row : value.per_row()};
  }
};

/// In the order of LoopRole, from its start.
const std::vector<const Op*>& ops_by_role() {
  static const std::vector<const Op*> ops =
      ops_of<LoopStart, LoopState, LoopEntry, LoopRecurrence, LoopResult<LoopRole::last>,
             LoopResult<LoopRole::stack>, LoopResult<LoopRole::shares>,
             LoopResult<LoopRole::total>>();
  return ops;
}

}  // namespace

LoopRole role_of(const Node& node) {
  if (node.op->make_runnable == nullptr) return LoopRole::none;
  const auto found = std::ranges::find(ops_by_role(), node.op);
  if (found == ops_by_role().end()) return LoopRole::none;
  return static_cast<LoopRole>(1 + (found - ops_by_role().begin()));
}

Value loop_start(const Course& course) {
  return apply<LoopStart>(
      {}, {.integers = {course.steps, course.backwards ? 1 : 0, course.per_row ? 1 : 0}});
}

Course course_of(const Node& start) {
  const std::vector<Index>& integers = start.attributes.integers;
  return {integers[0], integers[1] != 0, integers[2] != 0};
}

Value loop_state(const Value& start, const Value& initial, Index number) {
  return apply<LoopState>({start, initial}, {.integers = {number}});
}

Value loop_entry(const Value& start, const Value& sequence) {
  return apply<LoopEntry>({start, sequence});
}

Value loop_recurrence(const Value& start, std::span<const Value> pairs) {
  std::vector<Value> inputs{start};
  inputs.insert(inputs.end(), pairs.begin(), pairs.end());
  return apply<LoopRecurrence>(std::move(inputs));
}

Value loop_result(LoopRole role, const Value& recurrence, const Value& value) {
  return Node::make(*ops_by_role()[static_cast<std::size_t>(role) - 1],
                    {Node::of(recurrence).inputs[0], recurrence, value});
}

bool is_inside(const Value& value, const Node& start) {
  return std::ranges::count(Node::of(value).loops, &start) > 0;
}

Index repeats_of(const Value& value) {
  Index repeats = 1;
  for (const Node* start : Node::of(value).loops) repeats *= course_of(*start).steps;
  return repeats;
}

const Value& whole_sequence(const Value& value) {
  return role_of(value) == LoopRole::entry ? whole_sequence(Node::of(value).inputs[1]) : value;
}

// A loop ends before any loop around it does.
std::optional<Value> at_every_step(const Value& value, std::span<const Value> roots) {
  if (!is_in_loop(value)) return value;
  Value stack = value;
  std::unordered_set<const Node*> users{&Node::of(value)};
  const auto uses = [&](const Value& input) { return users.contains(&Node::of(input)); };
  for (const Value& later : topological_order(roots)) {
    const Node& node = Node::of(later);
    if (std::ranges::none_of(node.inputs, uses)) continue;
    users.insert(&node);
    if (node.op->ends_loop && is_inside(stack, Node::of(node.inputs[0])))
      stack = loop_result(LoopRole::stack, node.inputs[1], stack);
  }
  return is_in_loop(stack) ? std::nullopt : std::optional(stack);
}

std::vector<const Op*> loop_ops() { return {ops_by_role().begin(), ops_by_role().end() - 2}; }

}  // namespace dubito
