#include "core/system/resources.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "core/system/control_groups.h"
#include "core/text.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double kibibyte = 1024;

/// The number that follows the word `key` in a file, or with no key its first word.
double number_in(const fs::path& path, std::string_view key, double otherwise) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double number = 0;
  return file >> number ? number : otherwise;
}

/// What is used leaves out what can be dropped, as cached files can.
double groups_room(const fs::path& root) {
  double room = unlimited;
  for (const auto& [folder, is_unified] : control_groups(root, "memory")) {
    const double limit =
        number_in(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"), "", unlimited);
    const double used = number_in(folder / "memory.stat", is_unified ? "anon" : "total_rss", 0);
    room = std::min(room, limit - used);
  }
  return room;
}

double limit_on(int resource) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur);
}

void require_room(const AvailableMemory& room, double bytes, std::string_view noun,
                  std::string_view what, std::string_view advice) {
  if (bytes <= room.bytes) return;
  throw ResourceError(fmt::format("{} would need {} {}, but only {} is {}. {}", what,
                                  in_bytes(bytes), noun, in_bytes(std::max(room.bytes, 0.0)),
                                  room.limit, advice));
}

}  // namespace

std::string in_bytes(double bytes) {
  if (bytes < 1e3) return counted(static_cast<std::int64_t>(bytes), "byte");
  constexpr std::string_view prefixes = "kMGTPE";
  std::size_t prefix = 0;
  for (bytes /= 1e3; bytes >= 1e3 && prefix + 1 < prefixes.size(); bytes /= 1e3) ++prefix;
  return fmt::format("{:.1f} {}B", bytes, prefixes[prefix]);
}

AvailableMemory available_memory(const fs::path& root) {
  const fs::path machine = root / "proc/meminfo";
  const double swap = kibibyte * number_in(machine, "SwapFree:", 0);
  const AvailableMemory free{kibibyte * number_in(machine, "MemAvailable:", unlimited) + swap,
                             "free"};
  const AvailableMemory allowed{groups_room(root) + swap,
                                "left under the container's or job's limit"};
  return allowed.bytes < free.bytes ? allowed : free;
}

void require_memory(double bytes, std::string_view what, std::string_view advice, double mapped) {
  constexpr double not_worth_asking = 16e6;
  if (bytes + mapped < not_worth_asking) return;
  const auto left_under = [](int resource, std::string_view key) {
    return limit_on(resource) - kibibyte * number_in("/proc/self/status", key, 0);
  };
  require_room({left_under(RLIMIT_AS, "VmSize:"), "left under ulimit -v"}, bytes + mapped,
               "of memory", what, advice);
  require_room({left_under(RLIMIT_DATA, "VmData:"), "left under ulimit -d"}, bytes, "of memory",
               what, advice);
  require_room(available_memory(), bytes, "of memory", what, advice);
}

void require_disk(const fs::path& folder, double bytes, double largest, std::string_view what,
                  std::string_view advice) {
  require_room({limit_on(RLIMIT_FSIZE), "allowed by ulimit -f"}, largest, "in one file", what,
               advice);
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  if (error || space.capacity == 0) return;  // Some file systems do not say.
  require_room({static_cast<double>(space.available), "free"}, bytes,
               fmt::format("of disk in {}", folder.string()), what, advice);
}

}  // namespace dubito
