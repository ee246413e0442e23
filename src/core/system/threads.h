#pragma once

#include <functional>

#include "dubito/tensor.h"

namespace dubito {

/// `requested`, or for 0 the number of cores that this process may use.
int thread_count(int requested);

/// Calls task(index, worker) for each index below `count`, with worker below `threads`. No two
/// calls with one worker overlap. If tasks throw, the exception of the lowest index is rethrown.
void parallel_for(Index count, int threads, const std::function<void(Index, int)>& task);

}  // namespace dubito
