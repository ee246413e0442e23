#include "ops/indices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "graph/row_data.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/loops/nodes.h"

namespace dubito {
namespace {

/// Checks an index that the data alone decides.
void require_entries(const Value& index, Index entries, const Data& data) {
  Runs runs;
  std::vector<std::string> names;
  for (const Value& variable : variables_of({&index, 1})) {
    const auto found = data.find(Node::of(variable).attributes.label);
    if (!variable.per_row() || found == data.end()) return;
    runs.data.insert(*found);
    runs.rows = found->second.shape()[0];
    names.push_back(found->first);
  }
  if (names.empty() || has_noise({&index, 1})) return;
  const Tensor picked = compute_draws({&index, 1}, runs)[0];
  for (Index i = 0; i < picked.size(); ++i) {
    const double entry = picked[i];
    if (entry >= 0 && entry < static_cast<double>(entries) && entry == std::floor(entry)) continue;
    if (names.front() == "inputs") {
      fail("a row has the id {}, but the network knows only ids 0 to {}.", entry, entries - 1);
    }
    fail(
        "\"{}\" picks entry {} in row {} (counting from 0), but there are only entries 0 to {}. To "
        "predict for a new group, fit with a spare entry, which then follows its prior.",
        fmt::join(names, "\" with \""), entry, i / type_of(index).size(), entries - 1);
  }
}

}  // namespace

void refuse_missing_entries(std::span<const Tensor> results, std::span<const Value> outputs,
                            const Data& data) {
  if (std::ranges::none_of(results, has_nan)) return;
  for (const Value& value : topological_order(outputs)) {
    const Node& node = Node::of(value);
    if (node.op->name != "gather") continue;
    if (const auto index = at_every_step(whole_sequence(node.inputs[1]), outputs))
      require_entries(*index, node.inputs[0].shape()[0], data);
  }
}

}  // namespace dubito
