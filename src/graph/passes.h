#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/node.h"

/// Walks and rewrites. A rewrite returns the new roots, and leaves the old graph as it was.
namespace dubito {

/// Every value that the roots depend on, once each and after its inputs.
std::vector<Value> topological_order(std::span<const Value> roots);

/// Gives the replacement for a node, from the node and its copy over the replaced inputs.
using Rule = std::function<Value(const Node& original, const Value& rebuilt)>;

std::vector<Value> rewrite(std::span<const Value> roots, const Rule& rule);

/// Values to stand in for variables, by name.
using Bindings = std::map<std::string, Value>;

/// Replaces variables, and checks the shapes of what follows them anew.
std::vector<Value> substitute(std::span<const Value> roots, const Bindings& bindings);

/// Merges nodes that apply the same op to the same inputs.
std::vector<Value> merge_duplicates(std::span<const Value> roots);

/// The starts of the loops in which some value depends on a node that `is_source` accepts. A pass
/// that cuts fixed work out of a graph must take those starts as sources too.
std::unordered_set<const Node*> varying_loops(std::span<const Value> roots,
                                              const std::function<bool(const Node&)>& is_source);

/// A graph without the work on each row that no parameter or noise changes, such as frozen layers.
struct FixedSplit {
  std::vector<Value> rest;
  Bindings fixed;  ///< Each per-row variable of the rest, in terms of the whole graph's.
};
FixedSplit split_fixed_work(std::span<const Value> roots);

/// How many roots and inputs name each node.
std::unordered_map<const Node*, Index> count_uses(std::span<const Value> roots);

/// Lets each op absorb its only user, where it can. Fuse before differentiating: a fused op has
/// its own gradient.
std::vector<Value> fuse(std::span<const Value> roots);

/// As fuse, by the rules for a graph that is only to be run.
std::vector<Value> fuse_late(std::span<const Value> roots);

}  // namespace dubito
