#include "dubito/scan.h"

#include <algorithm>

#include "core/fail.h"
#include "dubito/ops.h"
#include "ops/loops/levels.h"

namespace dubito {
namespace {

thread_local Index open_steps = 0;

Scanned call_step(const ScanStep& step, const std::vector<Value>& state,
                  const std::vector<Value>& entries) {
  struct Open {
    Open() { ++open_steps; }
    Open(const Open&) = delete;
    Open& operator=(const Open&) = delete;
    ~Open() { --open_steps; }
  };
  const Open open;
  Scanned given = step(state, entries);
  if (given.state.size() != state.size()) {
    fail("scan: the state has {} values, but the step gives {}.", state.size(), given.state.size());
  }
  return given;
}

bool any_per_row(const std::vector<Value>& values) {
  return std::ranges::any_of(values, &Value::per_row);
}

/// Takes on what a step has shown of the types. Returns whether that changed any.
bool widen(std::vector<Value>& initial, Course& course, const Scanned& given) {
  bool changed = !course.per_row && (any_per_row(given.state) || any_per_row(given.outputs));
  course.per_row = course.per_row || changed;
  for (std::size_t k = 0; k < initial.size(); ++k) {
    if (!initial[k].shape().empty() || given.state[k].shape().empty()) continue;
    initial[k] = broadcast_to(initial[k], given.state[k].shape());
    changed = true;
  }
  return changed;
}

template <class Sequence>
std::pair<Value, Value> scan_single(const SingleScanStep& step, const Value& initial,
                                    const Sequence& sequence) {
  const auto on_lists = [&](const std::vector<Value>& state, const std::vector<Value>& entries) {
    const auto [next, output] = step(state[0], entries[0]);
    return Scanned{{next}, {output}};
  };
  const Scanned all = scan(ScanStep(on_lists), std::vector{initial}, sequence);
  return {all.state[0], all.outputs[0]};
}

}  // namespace

bool is_building_step() { return open_steps > 0; }

Scanned scan_course(const ScanStep& step, std::vector<Value> initial,
                    const std::vector<Value>& sequences, Course course) {
  course.per_row = any_per_row(initial) || any_per_row(sequences);
  for (;;) {
    const Value start = loop_start(course);
    std::vector<Value> state;
    state.reserve(initial.size());
    for (const Value& value : initial) state.push_back(loop_state(start, value, std::ssize(state)));
    std::vector<Value> entries;
    entries.reserve(sequences.size());
    for (const Value& sequence : sequences) entries.push_back(loop_entry(start, sequence));
    if (entries.empty()) entries.push_back(start);

    Scanned given = call_step(step, state, entries);
    if (widen(initial, course, given)) continue;

    std::vector<Value> pairs;
    for (std::size_t k = 0; k < state.size(); ++k)
      pairs.insert(pairs.end(), {state[k], given.state[k]});
    const Value recurrence = loop_recurrence(start, pairs);
    for (std::size_t k = 0; k < state.size(); ++k)
      given.state[k] = loop_result(LoopRole::last, recurrence, state[k]);
    for (Value& output : given.outputs) output = loop_result(LoopRole::stack, recurrence, output);
    if (!is_building_step()) {
      std::vector<Value> results = given.state;
      results.insert(results.end(), given.outputs.begin(), given.outputs.end());
      check_loops(results);
    }
    return given;
  }
}

Scanned scan(const ScanStep& step, const std::vector<Value>& initial,
             const std::vector<Value>& sequences) {
  if (sequences.empty()) fail("scan: there is no sequence. Give one, or a number of steps.");
  if (sequences[0].shape().empty())
    fail("scan: a sequence is a scalar, but needs a first axis of steps.");
  return scan_course(step, initial, sequences, {.steps = sequences[0].shape()[0]});
}

Scanned scan(const ScanStep& step, const std::vector<Value>& initial, Index steps) {
  return scan_course(step, initial, {}, {.steps = steps});
}

std::pair<Value, Value> scan(const SingleScanStep& step, const Value& initial,
                             const Value& sequence) {
  return scan_single(step, initial, std::vector{sequence});
}

std::pair<Value, Value> scan(const SingleScanStep& step, const Value& initial, Index steps) {
  return scan_single(step, initial, steps);
}

}  // namespace dubito
