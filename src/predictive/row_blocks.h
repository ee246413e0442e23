#pragma once

#include <algorithm>
#include <vector>

#include "core/shape.h"
#include "core/system/threads.h"
#include "dubito/predictive.h"

namespace dubito {

/// The results of work(block, first row, rows) on each block of the predictive's rows, in order.
/// Intervals and scores cost more than a small network does, so they too are shared among the
/// threads. The blocks do not depend on `threads`, so neither do sums over them.
template <class Work>
auto map_blocks(const Predictive& predictive, int threads, const Work& work) {
  constexpr Index block_rows = 128;
  const Index rows = predictive.parameters.begin()->second.shape().front();
  std::vector<decltype(work(predictive, Index{}, Index{}))> results(divide_up(rows, block_rows));
  parallel_for(std::ssize(results), thread_count(threads), [&](Index index, int /*worker*/) {
    const Index first = index * block_rows;
    const Index count = std::min(block_rows, rows - first);
    Predictive block{predictive.family, predictive.parameters, {}, predictive.correlation};
    for (auto& parameter : block.parameters) parameter.second = parameter.second.rows(first, count);
    if (const auto& all = predictive.novelty; !all.empty())
      block.novelty.assign(all.begin() + first, all.begin() + first + count);
    results[index] = work(block, first, count);
  });
  return results;
}

}  // namespace dubito
