#include "core/system/threads.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "support/errors.h"

namespace dubito {
namespace {

TEST(ThreadCount, TakesZeroForEveryCore) {
  EXPECT_GE(thread_count(0), 1);
  EXPECT_EQ(thread_count(5), 5);
  EXPECT_THAT([] { thread_count(-1); }, fails_with("threads is -1"));
  EXPECT_THAT([] { thread_count(100'000); }, fails_with("threads is 100000"));
}

class ParallelFor : public testing::TestWithParam<int> {};

TEST_P(ParallelFor, RunsEachIndexOnce) {
  for (const Index count : {0, 1, 3, 1000}) {
    std::vector<std::atomic<int>> runs(count);
    parallel_for(count, GetParam(), [&](Index index, int /*worker*/) { ++runs.at(index); });
    for (const std::atomic<int>& each : runs) EXPECT_EQ(each.load(), 1);
  }
}

TEST_P(ParallelFor, NeverOverlapsTheCallsOfAWorker) {
  std::vector<std::atomic<bool>> busy(GetParam());
  parallel_for(100, GetParam(), [&](Index /*index*/, int worker) {
    EXPECT_FALSE(busy.at(worker).exchange(true));
    std::this_thread::yield();
    busy.at(worker) = false;
  });
}

TEST_P(ParallelFor, Nests) {
  std::atomic<Index> sum = 0;
  parallel_for(4, GetParam(), [&](Index outer, int /*worker*/) {
    parallel_for(10, GetParam(), [&](Index inner, int /*worker*/) { sum += 10 * outer + inner; });
  });
  EXPECT_EQ(sum.load(), 39 * 40 / 2);
}

TEST_P(ParallelFor, RethrowsTheErrorOfTheLowestIndex) {
  const auto task = [](Index index, int /*worker*/) {
    if (index >= 7) throw InputError("task " + std::to_string(index) + " failed");
  };
  EXPECT_THAT([&] { parallel_for(100, GetParam(), task); }, fails_with("task 7 failed"));
}

TEST_P(ParallelFor, HasAllItsThreadsInAForkedChild) {
  const auto meet = [] {
    std::latch all(GetParam());
    parallel_for(GetParam(), GetParam(),
                 [&](Index /*index*/, int /*worker*/) { all.arrive_and_wait(); });
  };
  meet();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a child that hangs.
    meet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  meet();
}

INSTANTIATE_TEST_SUITE_P(Threads, ParallelFor, testing::Values(1, 2, 5));

}  // namespace
}  // namespace dubito
