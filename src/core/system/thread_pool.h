#pragma once

#include <functional>

/// Each thread that asks has a pool of its own, which ends with it. It is not OpenMP's, since a
/// forked child would wait there for threads that only its parent has.
namespace dubito {

/// Calls work(0) on this thread, and offers work(1) to work(workers - 1) to the pool's. An offer
/// that still stands when work(0) returns is withdrawn, and within `work` none is made, so any one
/// call must be able to do it all. It must not throw.
void share_work(int workers, const std::function<void(int)>& work);

}  // namespace dubito
