#include "model/fixed_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "distributions/family.h"
#include "graph/op.h"
#include "ops/families/dropout_point.h"

namespace dubito {

RemainingModel without_fixed_work(const Model& whole) {
  RemainingModel rest;
  std::unordered_set<const Node*> varying;
  std::unordered_map<const Node*, Value> replaced;
  const auto varies = [&](const Value& value) { return varying.contains(&Node::of(value)); };
  const auto replacement = [&](const Value& value) {
    const Node* node = &Node::of(value);
    if (!replaced.contains(node) && value.per_row()) {
      const std::string name = fmt::format("fixed{}", rest.inputs.size() + 1);
      rest.inputs.emplace(name, value);
      replaced.emplace(node, rest.model.input(name, value.shape()));
    }
    return replaced.contains(node) ? replaced.at(node) : value;
  };

  const auto is_noisy = [](const Node& node) { return node.op->random || dropout_rate(node); };
  std::vector<Value> roots;
  std::unordered_set<const Node*> sites;
  for (const Site& site : whole.sites()) {
    sites.insert(&Node::of(site.value));
    for (const Value& parameter : Family::parameters_of(site.distribution))
      roots.push_back(parameter);
  }
  const std::unordered_set<const Node*> loops = varying_loops(
      roots, [&](const Node& node) { return is_noisy(node) || sites.contains(&node); });

  for (const Site& site : whole.sites()) {
    const Parameters parameters = Family::parameters_of(site.distribution);
    for (const Value& value : topological_order(parameters)) {
      const Node& node = Node::of(value);
      const bool is_source = is_noisy(node) || loops.contains(&node);
      if (varies(value) || !(is_source || std::ranges::any_of(node.inputs, varies))) continue;
      std::vector<Value> inputs;
      inputs.reserve(node.inputs.size());
      for (const Value& input : node.inputs) inputs.push_back(replacement(input));
      varying.insert(&node);
      replaced.emplace(&node, Node::make(*node.op, std::move(inputs), node.attributes));
    }
    std::vector<Value> rebuilt;
    for (const Value& parameter : parameters) rebuilt.push_back(replacement(parameter));
    varying.insert(&Node::of(site.value));
    replaced.emplace(&Node::of(site.value),
                     rest.model.random(site.name, Family::of(site.distribution).make(rebuilt),
                                       site.value.shape(), site.start));
  }
  return rest;
}

}  // namespace dubito
