#include "graph/memory_plan.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>

#include "core/aligned.h"
#include "core/shape.h"
#include "graph/leaves.h"
#include "graph/op.h"

namespace dubito {
namespace {

/// First-fit placement in one region. It searches the gaps, which stay few even when an unrolled
/// graph keeps tens of thousands of blocks alive.
class Arena {
 public:
  Index take(Index extent) {
    extent = round_up(extent, cache_line / sizeof(float));
    const auto fits = [&](const auto& gap) { return gap.second - gap.first >= extent; };
    const auto gap = std::ranges::find_if(gaps_, fits);
    const auto [offset, end] = *gap;
    gaps_.erase(gap);
    if (offset + extent < end) gaps_[offset + extent] = end;
    live_[offset] = offset + extent;
    size_ = std::max(size_, offset + extent);
    return offset;
  }

  void release(Index offset) {
    Index end = live_.extract(offset).mapped();
    if (const auto next = gaps_.extract(end)) end = next.mapped();
    const auto after = gaps_.lower_bound(offset);
    const bool joins = after != gaps_.begin() && std::prev(after)->second == offset;
    gaps_[joins ? std::prev(after)->first : offset] = end;
  }

  [[nodiscard]] Index size() const { return size_; }

 private:
  // Each maps a start to its end.
  std::map<Index, Index> live_;
  std::map<Index, Index> gaps_{{0, std::numeric_limits<Index>::max()}};
  Index size_ = 0;
};

/// For each node, the nodes whose memory is free once it has run.
std::vector<std::vector<Index>> last_uses(const StagedGraph& graph) {
  const Index count = std::ssize(graph.nodes);
  const Index never = count;
  std::vector<Index> owner(count);
  std::vector<Index> last(count);
  for (Index i = 0; i < count; ++i) {
    const StagedNode& node = graph.nodes[i];
    const Node& source = Node::of(node.value);
    owner[i] = source.op->view != nullptr ? owner[node.inputs[0]] : i;
    last[i] = source.sums_rows() ? never : i;
    for (const Index input : node.inputs) {
      // A later stage runs many times over what an earlier one made once.
      const bool same_stage = graph.nodes[owner[input]].stage == node.stage;
      last[owner[input]] = std::max(last[owner[input]], same_stage ? i : never);
    }
  }
  for (const Index root : graph.roots) last[owner[root]] = never;

  std::vector<std::vector<Index>> freed(count);
  for (Index i = 0; i < count; ++i) {
    if (owner[i] == i && last[i] != never) freed[last[i]].push_back(i);
  }
  return freed;
}

}  // namespace

MemoryPlan plan_memory(const StagedGraph& graph, std::span<const Index> extents, Index lanes) {
  const std::vector<std::vector<Index>> freed = last_uses(graph);
  std::array<Arena, region::first_variable> arenas;
  const auto arena_of = [&](const Location& place) -> Arena& {
    return arenas.at(place.region == region::loaded ? region::tile : place.region);
  };
  MemoryPlan plan;
  Index loaded = 0;
  Index next_variable = region::first_variable;

  Index next_constant = next_variable + std::ranges::count_if(graph.nodes, [](const auto& node) {
                          return is_variable(Node::of(node.value)) && !node.value.per_row();
                        });
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = Node::of(graph.nodes[i].value);
    Location location;
    if (node.op->view != nullptr) {
      location = plan.locations[graph.nodes[i].inputs[0]];
      location.offset += node.op->view(node) * lanes_of(node.type, {.lanes = lanes});
    } else if (const std::optional<Index> holder = graph.nodes[i].adds_to) {
      location = plan.locations[*holder];
    } else if (is_variable(node) && !node.type.per_row) {
      location.region = next_variable++;
    } else if (extents[i] == 0) {
      location.region = next_constant++;
    } else {
      location.region = node.type.per_row ? region::tile : region::shared;
      if (node.sums_rows()) location.region = region::sums;
      if (graph.nodes[i].stage == Stage::load) location.region = region::loaded;
      location.offset = arena_of(location).take(extents[i]);
    }
    if (graph.nodes[i].stage == Stage::load) loaded = arenas[region::tile].size();
    plan.locations.push_back(location);
    for (const Index dead : freed[i]) {
      const Location& place = plan.locations[dead];
      if (place.region < region::first_variable) arena_of(place).release(place.offset);
    }
  }
  std::ranges::transform(arenas, plan.sizes.begin(), &Arena::size);
  plan.sizes[region::loaded] = loaded;
  return plan;
}

}  // namespace dubito
