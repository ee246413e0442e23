#include "core/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/fail.h"

// From the OpenMP runtime, whose header not every tool that reads this file has.
extern "C" int omp_get_num_procs();

namespace dubito {

int thread_count(int requested) {
  constexpr int limit = 1024;
  if (requested < 0 || requested > limit) {
    fail("threads is {}, but must be from 1 to {}, or 0 for every core.", requested, limit);
  }
  return requested > 0 ? requested : omp_get_num_procs();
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
#pragma omp parallel for num_threads(workers) schedule(static, 1)
  for (int worker = 0; worker < workers; ++worker) {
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
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dubito
