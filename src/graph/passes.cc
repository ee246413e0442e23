#include "graph/passes.h"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <utility>

#include "graph/leaves.h"
#include "graph/op.h"

namespace dubito {
namespace {

/// Equal for nodes that must have equal values.
std::string fingerprint(const Value& value) {
  const Node& node = Node::of(value);
  std::string text;
  const auto append = [&](auto item) { text += std::to_string(item) + ' '; };
  const auto address = [](const void* pointer) { return std::bit_cast<std::uintptr_t>(pointer); };
  append(address(node.op));
  for (const Value& input : node.inputs) append(address(&Node::of(input)));
  for (const Index integer : node.attributes.integers) append(integer);
  if (const auto number = constant_number(value); number && node.type.shape.empty()) {
    append(std::bit_cast<std::uint64_t>(*number));
  } else if (node.attributes.tensor || !node.attributes.body.empty() || node.op->starts_loop) {
    text += '@';
    append(address(&node));
  }
  return text + ':' + node.attributes.label;
}

/// A parameter or noise.
bool is_drawn(const Node& node) {
  return node.op->random || (is_variable(node) && !node.type.per_row);
}

std::vector<Value> absorb_users(std::span<const Value> roots, Op::Absorb Op::*rule) {
  const std::unordered_map<const Node*, Index> uses = count_uses(roots);
  std::unordered_set<const Node*> varying;  // With the parameters or the key.
  const auto varies = [&](const Value& value) { return varying.contains(&Node::of(value)); };
  return rewrite(roots, [&](const Node& original, const Value& rebuilt) {
    const bool follows = std::ranges::any_of(original.inputs, varies);
    if (follows || is_drawn(original) || original.op->starts_loop) varying.insert(&original);
    const Node& consumer = Node::of(rebuilt);
    for (std::size_t i = 0; i < consumer.inputs.size(); ++i) {
      const Node& producer = Node::of(consumer.inputs[i]);
      const Op::Absorb absorb = producer.op->*rule;
      if (absorb == nullptr || uses.at(&Node::of(original.inputs[i])) > 1) continue;
      if ((follows && !varies(original.inputs[i])) || producer.loops != consumer.loops)
        continue;  // It would run more often.
      if (auto fused = absorb(producer, consumer)) return *fused;
    }
    return rebuilt;
  });
}

}  // namespace

std::vector<Value> topological_order(std::span<const Value> roots) {
  std::vector<Value> order;
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<const Value*, std::size_t>> path;  // A value, and its next input.
  const auto enter = [&](const Value& value) {
    if (seen.insert(&Node::of(value)).second) path.emplace_back(&value, 0);
  };
  for (const Value& root : roots) {
    enter(root);
    while (!path.empty()) {
      auto& [value, next] = path.back();
      const std::vector<Value>& inputs = Node::of(*value).inputs;
      if (next < inputs.size()) {
        enter(inputs[next++]);
      } else {
        order.push_back(*value);
        path.pop_back();
      }
    }
  }
  return order;
}

std::vector<Value> rewrite(std::span<const Value> roots, const Rule& rule) {
  std::unordered_map<const Node*, Value> replaced;
  const auto replacements = [&](std::span<const Value> values) {
    std::vector<Value> result;
    for (const Value& value : values) result.push_back(replaced.at(&Node::of(value)));
    return result;
  };
  const auto same = [](const Value& a, const Value& b) { return &Node::of(a) == &Node::of(b); };
  for (const Value& value : topological_order(roots)) {
    const Node& node = Node::of(value);
    std::vector<Value> inputs = replacements(node.inputs);
    const Value rebuilt = std::ranges::equal(inputs, node.inputs, same)
                              ? value
                              : Node::make(*node.op, std::move(inputs), node.attributes);
    replaced.emplace(&node, rule(node, rebuilt));
  }
  return replacements(roots);
}

std::vector<Value> substitute(std::span<const Value> roots, const Bindings& bindings) {
  return rewrite(roots, [&](const Node& original, const Value& rebuilt) {
    const auto found = bindings.find(original.attributes.label);
    return is_variable(original) && found != bindings.end() ? found->second : rebuilt;
  });
}

std::vector<Value> merge_duplicates(std::span<const Value> roots) {
  std::unordered_map<std::string, Value> known;
  return rewrite(roots, [&](const Node& /*original*/, const Value& rebuilt) {
    return known.emplace(fingerprint(rebuilt), rebuilt).first->second;
  });
}

std::unordered_set<const Node*> varying_loops(std::span<const Value> roots,
                                              const std::function<bool(const Node&)>& is_source) {
  const std::vector<Value> order = topological_order(roots);
  std::unordered_set<const Node*> starts;
  std::unordered_set<const Node*> varying;
  const auto varies = [&](const Value& value) { return varying.contains(&Node::of(value)); };
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Value& value : order) {
      const Node& node = Node::of(value);
      if (!is_source(node) && !starts.contains(&node) && std::ranges::none_of(node.inputs, varies))
        continue;
      varying.insert(&node);
      for (const Node* start : node.loops) grew = starts.insert(start).second || grew;
      if (node.op->ends_loop) grew = starts.insert(&Node::of(node.inputs[0])).second || grew;
    }
  }
  return starts;
}

FixedSplit split_fixed_work(std::span<const Value> roots) {
  FixedSplit split;
  const std::unordered_set<const Node*> loops = varying_loops(roots, is_drawn);
  std::unordered_set<const Node*> varying;
  std::unordered_map<const Node*, Value> stand_ins;
  const auto varies = [&](const Value& value) { return varying.contains(&Node::of(value)); };
  const auto cut = [&](const Value& value) {
    if (varies(value) || !value.per_row()) return value;
    const std::string name = ":fixed" + std::to_string(stand_ins.size());
    const auto [entry, is_new] =
        stand_ins.emplace(&Node::of(value), variable(name, type_of(value)));
    if (is_new) split.fixed.emplace(name, value);
    return entry->second;
  };
  split.rest = rewrite(roots, [&](const Node& /*original*/, const Value& rebuilt) {
    const Node& node = Node::of(rebuilt);
    if (!is_drawn(node) && !loops.contains(&node) && std::ranges::none_of(node.inputs, varies))
      return rebuilt;
    std::vector<Value> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value& input : node.inputs) inputs.push_back(cut(input));
    Value result = Node::make(*node.op, std::move(inputs), node.attributes);
    varying.insert(&Node::of(result));
    return result;
  });
  for (Value& root : split.rest) root = cut(root);
  return split;
}

std::unordered_map<const Node*, Index> count_uses(std::span<const Value> roots) {
  std::unordered_map<const Node*, Index> uses;
  for (const Value& root : roots) ++uses[&Node::of(root)];
  for (const Value& value : topological_order(roots)) {
    for (const Value& input : Node::of(value).inputs) ++uses[&Node::of(input)];
  }
  return uses;
}

std::vector<Value> fuse(std::span<const Value> roots) { return absorb_users(roots, &Op::absorb); }

std::vector<Value> fuse_late(std::span<const Value> roots) {
  return absorb_users(roots, &Op::absorb_late);
}

}  // namespace dubito
