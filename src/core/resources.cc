#include "core/resources.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>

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

/// Version 2 of Linux's control groups, and then version 1.
struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* used;  ///< The key in memory.stat of what cannot be dropped, as cached files can.
};
constexpr GroupFiles unified{"sys/fs/cgroup", "memory.max", "anon"};
constexpr GroupFiles legacy{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"};

/// A container may see its own group at the mount, under a path that it cannot see.
double group_room(const fs::path& root, const GroupFiles& files, const fs::path& group) {
  double room = unlimited;
  for (fs::path level = group.relative_path();; level = level.parent_path()) {
    const fs::path folder = root / files.mount / level;
    room = std::min(room, number_in(folder / files.limit, "", unlimited) -
                              number_in(folder / "memory.stat", files.used, 0));
    if (level.empty()) return room;
  }
}

/// Each line is "number:controllers:path", with no controllers in version 2.
double groups_room(const fs::path& root) {
  double room = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    if (last == std::string::npos) continue;
    const std::vector<std::string> controllers = split(line.substr(first, last - first), ',');
    if (first != last && std::ranges::count(controllers, "memory") == 0) continue;
    room =
        std::min(room, group_room(root, first == last ? unified : legacy, line.substr(last + 1)));
  }
  return room;
}

double limit_on(int resource) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur);
}

void require_room(const Room& room, double bytes, std::string_view noun, std::string_view what,
                  std::string_view advice) {
  if (bytes <= room.bytes) return;
  throw Shortage(fmt::format("{} would need {} {}, but only {} is {}. {}", what, in_bytes(bytes),
                             noun, in_bytes(std::max(room.bytes, 0.0)), room.limit, advice));
}

}  // namespace

std::string in_bytes(double bytes) {
  if (bytes < 1e3) return counted(static_cast<std::int64_t>(bytes), "byte");
  constexpr std::string_view prefixes = "kMGTPE";
  std::size_t prefix = 0;
  for (bytes /= 1e3; bytes >= 1e3 && prefix + 1 < prefixes.size(); bytes /= 1e3) ++prefix;
  return fmt::format("{:.1f} {}B", bytes, prefixes[prefix]);
}

Room memory_room(const fs::path& root) {
  const fs::path machine = root / "proc/meminfo";
  const double swap = kibibyte * number_in(machine, "SwapFree:", 0);
  const Room free{kibibyte * number_in(machine, "MemAvailable:", unlimited) + swap, "free"};
  const Room allowed{groups_room(root) + swap, "left under the container's or job's limit"};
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
  require_room(memory_room(), bytes, "of memory", what, advice);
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
