#include "core/system/cores.h"

#include <gmock/gmock.h>

#include <string>
#include <thread>

#include "core/system/threads.h"
#include "support/scratch_folder.h"

extern "C" void omp_set_num_threads(int threads);

namespace dubito {
namespace {

class Quota : public ::testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) {
    create_directories((root_ / name).parent_path());
    root_.write(name, text);
  }

  ScratchFolder root_;
};

TEST_F(Quota, IsThatOfTheTightestGroupRoundedUp) {
  put("proc/self/cgroup", "0::/pods/3\n");
  put("sys/fs/cgroup/pods/3/cpu.max", "max 100000\n");
  EXPECT_EQ(quota_cores(root_.path()), std::nullopt);
  put("sys/fs/cgroup/cpu.max", "800000 100000\n");
  put("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
  EXPECT_EQ(quota_cores(root_.path()), 3);
}

TEST_F(Quota, IsFoundInTheOlderLayout) {
  put("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/unseen\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota_cores(root_.path()), std::nullopt);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "20000\n");
  EXPECT_EQ(quota_cores(root_.path()), 1);
}

TEST(DefaultThreads, ObeyTheCallingThreadsLimit) {
  std::thread([] {
    omp_set_num_threads(1);
    EXPECT_EQ(thread_count(0), 1);
    EXPECT_EQ(thread_count(3), 3);
    EXPECT_EQ(default_threads(/*sharers=*/4096), 1);
    set_default_threads(6);
    EXPECT_EQ(thread_count(0), 6);
  }).join();
}

}  // namespace
}  // namespace dubito
