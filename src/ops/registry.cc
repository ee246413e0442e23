#include "ops/registry.h"

#include <algorithm>

#include "graph/leaves.h"
#include "ops/families/grouped_conv.h"

namespace dubito {

const std::vector<const Op*>& stored_ops() {
  static const std::vector<const Op*> ops = [] {
    std::vector<const Op*> all;
    for (const auto family :
         {leaf_ops,      unary_ops,         binary_ops,       reduction_ops, view_ops,
          broadcast_ops, axis_ops,          matrix_ops,       pointwise_ops, gather_ops,
          dense_ops,     conv_ops,          grouped_conv_ops, pool_ops,      noise_ops,
          forest_ops,    interpolation_ops, permutation_ops,  choice_ops,    loop_ops,
          law_ops}) {
      for (const Op* op : family()) all.push_back(op);
    }
    return all;
  }();
  return ops;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::find(stored_ops(), name, &Op::name);
  return found == stored_ops().end() ? nullptr : *found;
}

}  // namespace dubito
