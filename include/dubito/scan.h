#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "dubito/value.h"

/// Loops in the graph. The size of the graph does not depend on the number of steps.
namespace dubito {

/// What a step gives: the next state, and any outputs. What a scan gives: the last state, and each
/// output of every step, stacked along a new first axis.
struct Scanned {
  std::vector<Value> state{};
  std::vector<Value> outputs{};
};

/// Takes the state, and one entry of the first axis of each sequence.
using ScanStep =
    std::function<Scanned(const std::vector<Value>& state, const std::vector<Value>& entries)>;

/// Applies `step` to the entries of `sequences`, which have one length, in turn.
///
/// `step` builds the graph of one step, and is called only a few times whatever the length. It may
/// use any outer value and other scans, but may not declare a site or an input: declare those
/// first, with an axis for the steps if each needs its own, and pass that as a sequence.
///
/// A state keeps its shape, except that a scalar in `initial` fills the shape that the step gives.
/// If anything in the loop is per row, so are all its results.
Scanned scan(const ScanStep& step, const std::vector<Value>& initial,
             const std::vector<Value>& sequences);

/// As if the one sequence were 0, 1, ..., steps - 1.
Scanned scan(const ScanStep& step, const std::vector<Value>& initial, Index steps);

/// The same for one state and one output, which the step and the scan both give as a pair.
using SingleScanStep =
    std::function<std::pair<Value, Value>(const Value& state, const Value& entry)>;

std::pair<Value, Value> scan(const SingleScanStep& step, const Value& initial,
                             const Value& sequence);
std::pair<Value, Value> scan(const SingleScanStep& step, const Value& initial, Index steps);

}  // namespace dubito
