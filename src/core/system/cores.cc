#include "core/system/cores.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/system/control_groups.h"

// From the OpenMP runtime, whose header not every tool that reads this file has.
extern "C" {
int omp_get_max_threads();
int omp_get_num_places();
int omp_get_num_procs();
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int* ids);
int omp_get_thread_limit();
}

namespace dubito {
namespace {

thread_local std::optional<int> own_default;

/// Microseconds of CPU time in each period, over that period. No limit is "max" or -1.
std::optional<double> quota_of(const ControlGroup& group) {
  double quota = 0;
  double period = 0;
  if (group.is_unified) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<int> quota_cores(const std::filesystem::path& root) {
  constexpr double beyond_any_machine = 1e6;
  double least = beyond_any_machine;
  for (const ControlGroup& group : control_groups(root, "cpu")) {
    least = std::min(least, quota_of(group).value_or(least));
  }
  if (least == beyond_any_machine) return std::nullopt;
  return static_cast<int>(std::ceil(least));
}

int default_threads(int sharers) {
  if (own_default) return *own_default;
  static const std::optional<int> quota = quota_cores();
  const int allowed = omp_get_num_procs();
  const int cores = std::min(allowed, quota.value_or(allowed));
  const int most = std::min(omp_get_max_threads(), omp_get_thread_limit());
  return std::max(std::min(cores / sharers, most), 1);
}

void set_default_threads(int threads) { own_default = threads; }

void unbind_thread() {
#if defined(__linux__)
  constexpr std::array requests{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"};
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(requests, is_set) || omp_get_num_places() == 0) return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);  // A refusal costs only speed.
#endif
}

}  // namespace dubito
