#pragma once

#include <span>
#include <vector>

#include "dubito/scan.h"
#include "graph/op.h"

/// The nodes of a loop. Its step is no graph apart: it is the ordinary nodes that depend on the
/// loop's start. So every rewrite reaches into it, and what no step changes is outside already.
namespace dubito {

struct Course {
  Index steps = 1;
  bool backwards = false;  ///< From the last entry to the first. Stacks keep the entries' order.
  bool per_row = false;    ///< Of the states and the results.
};

/// Each but a start has the start as its first input. The last four are the loop's results, and
/// take its recurrence and then a value.
enum class LoopRole { none, start, state, entry, recurrence, last, stack, shares, total };

LoopRole role_of(const Node& node);
inline LoopRole role_of(const Value& value) { return role_of(Node::of(value)); }

/// A new loop. Its value is the number of the entries that the step reads.
Value loop_start(const Course& course);
Course course_of(const Node& start);

/// The state before a step. `number` tells apart those with one initial value.
Value loop_state(const Value& start, const Value& initial, Index number);

Value loop_entry(const Value& start, const Value& sequence);

/// `pairs` holds each state and then its next value. The node has no numbers of its own.
Value loop_recurrence(const Value& start, std::span<const Value> pairs);

/// The last value of a state, or the stack of any value over the steps. A gradient also has stacks
/// of `shares` and their `total`, which stay global if the value is: they then sum over the rows.
Value loop_result(LoopRole role, const Value& recurrence, const Value& value);

/// Whether `value` has a value at each step of that loop.
bool is_inside(const Value& value, const Node& start);

/// How many times `value` is computed for one run of its graph.
Index repeats_of(const Value& value);

/// The sequence, if `value` is an entry of one, or of an entry of one; and else `value`.
const Value& whole_sequence(const Value& value);

/// `value` stacked over the steps of the loops around it, which end somewhere under `roots`. None
/// if they do not use it.
std::optional<Value> at_every_step(const Value& value, std::span<const Value> roots);

/// As scan, in either direction. With no sequence, the entry is the step's number.
Scanned scan_course(const ScanStep& step, std::vector<Value> initial,
                    const std::vector<Value>& sequences, Course course);

/// Whether this thread is in the step function of a scan.
bool is_building_step();

/// The graph with each loop as one node that can run. See closed_loop.h.
std::vector<Value> close_loops(std::span<const Value> roots);

/// The graph with a copy of the step for each step of its per-row loops.
std::vector<Value> unroll_row_loops(std::span<const Value> roots);

}  // namespace dubito
