#include "graph/branches.h"

#include "graph/op.h"

namespace dubito {

Branching find_branches(const StagedGraph& graph) {
  using Place = std::optional<Index>;
  Branching found{{}, std::vector<Place>(graph.nodes.size())};
  std::vector<bool> is_used(graph.nodes.size());
  for (const Index root : graph.roots) is_used[root] = true;

  // A branch has a higher number than those that hold it.
  const auto use = [&](Index node, Place place) {
    Place& own = found.of_node[node];
    if (!is_used[node]) own = place;
    is_used[node] = true;
    while (own != place) {
      Place& inner = own > place ? own : place;
      inner = found.branches[*inner].within;
    }
  };
  for (Index i = std::ssize(graph.nodes) - 1; i >= 0; --i) {
    const StagedNode& node = graph.nodes[i];
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      Place place = found.of_node[i];
      if (k > 0 && Node::of(node.value).op->branches) {
        found.branches.push_back({node.inputs[0], k == 1, place});
        place = std::ssize(found.branches) - 1;
      }
      use(node.inputs[k], graph.nodes[node.inputs[k]].stage == node.stage ? place : std::nullopt);
    }
  }
  return found;
}

}  // namespace dubito
