#include "core/system/resources.h"

#include <cmath>

#include "support/errors.h"
#include "support/resource_limit.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

/// A root with the files that Linux would show, for a machine with 8,192,000 bytes free.
class Machine : public ::testing::Test {
 protected:
  Machine() { put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\nSwapFree: 0 kB\n"); }

  void put(const std::string& name, const std::string& text) {
    create_directories((root_ / name).parent_path());
    root_.write(name, text);
  }

  [[nodiscard]] double room() const { return available_memory(root_.path()).bytes; }

  ScratchFolder root_;
};

TEST_F(Machine, OffersWhatIsFreeWithItsSwap) {
  EXPECT_EQ(room(), 8'192'000);
  put("proc/meminfo", "MemAvailable: 8000 kB\nSwapFree: 1000 kB\n");
  EXPECT_EQ(room(), 9'216'000);
  put("proc/meminfo", "");
  EXPECT_TRUE(std::isinf(room()));
}

TEST_F(Machine, HeedsTheTightestGroupAboveTheProcess) {
  put("proc/self/cgroup", "0::/jobs/7\n");
  put("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  EXPECT_EQ(room(), 8'192'000);
  put("sys/fs/cgroup/jobs/memory.max", "5000000\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 1000000\nfile 4000000\n");
  EXPECT_EQ(room(), 4'000'000);
  EXPECT_THAT(std::string(available_memory(root_.path()).limit), ::testing::HasSubstr("container"));
}

TEST_F(Machine, HeedsAContainersGroupInTheOlderLayout) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/unseen\n");
  put("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  put("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 500000\n");
  EXPECT_EQ(room(), 2'500'000);
}

TEST(RequireMemory, NamesTheNeedAndTheLimit) {
  EXPECT_THAT([] { require_memory(2e15, "the table", "Shrink it."); },
              fails_with("the table would need 2.0 PB of memory, but only"));
  require_memory(1e3, "the table", "Shrink it.", /*mapped=*/2e13);
  const ResourceLimit limit(RLIMIT_AS, rlim_t{1} << 50U);
  EXPECT_THAT([] { require_memory(1e3, "the table", "Shrink it.", /*mapped=*/2e15); },
              fails_with("is left under ulimit -v. Shrink it."));
}

TEST(RequireDisk, NamesTheNeedAndTheLimit) {
  const ScratchFolder folder;
  require_disk(folder.path(), 2e3, 1e3, "the draws", "Make room.");
  EXPECT_THAT([&] { require_disk(folder.path(), 9e18, 1e3, "the draws", "Make room."); },
              fails_with("the draws would need 9.0 EB of disk in " + folder.path().string()));
  const auto limited = [&] {
    const ResourceLimit limit(RLIMIT_FSIZE, 512);
    require_disk(folder.path(), 2e3, 1e3, "the draws", "Make room.");
  };
  EXPECT_THAT(limited, fails_with("1.0 kB in one file, but only 512 bytes is allowed"));
}

}  // namespace
}  // namespace dubito
