#pragma once

#include <filesystem>
#include <optional>

/// How many threads to use when nobody says.
namespace dubito {

/// The tightest CPU quota of the control groups above this process, in cores and rounded up.
/// `root` is where /proc and /sys are.
std::optional<int> quota_cores(const std::filesystem::path& root = "/");

/// A share of the cores that this process may run on and has the quota for, if `sharers` processes
/// have the same. It is at most OpenMP's limit, which OMP_NUM_THREADS and threadpoolctl set.
int default_threads(int sharers = 1);

/// Fixes that answer for the calling thread. threadpoolctl's limit holds only for the thread that
/// set it, so work that moves to another must bring it along.
void set_default_threads(int threads);

/// Lets the calling thread run on every core of the process. Under OMP_PROC_BIND, OpenMP binds the
/// first thread to one place as it loads, and new threads inherit that.
void unbind_thread();

}  // namespace dubito
