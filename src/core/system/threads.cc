#include "core/system/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/fail.h"
#include "core/system/cores.h"
#include "core/system/thread_pool.h"

namespace dubito {

int thread_count(int requested) {
  constexpr int limit = 1024;
  if (requested < 0 || requested > limit) {
    fail("threads is {}, but must be from 1 to {}, or 0 for every core.", requested, limit);
  }
  return requested > 0 ? requested : default_threads();
}

void parallel_for(Index count, int threads, const std::function<void(Index, int)>& task) {
  const int workers = static_cast<int>(std::min<Index>(count, threads));
  if (workers <= 1) {
    for (Index index = 0; index < count; ++index) task(index, 0);
    return;
  }
  std::atomic<Index> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  Index failed_index = count;
  share_work(workers, [&](int worker) {
    for (Index index = next++; index < count; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        const std::lock_guard lock(mutex);
        next = count;
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dubito
