#include "core/system/control_groups.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "core/text.h"

namespace dubito {

std::vector<ControlGroup> control_groups(const std::filesystem::path& root,
                                         std::string_view controller) {
  std::vector<ControlGroup> groups;
  std::ifstream file(root / "proc/self/cgroup");
  // Each line is "number:controllers:path", with no controllers in version 2.
  for (std::string line; std::getline(file, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    if (last == std::string::npos) continue;
    const bool is_unified = first == last;
    const std::vector<std::string> controllers = split(line.substr(first, last - first), ',');
    if (!is_unified && std::ranges::count(controllers, controller) == 0) continue;

    // A container may see its own group at the mount, under a path that it cannot see.
    const auto mount = root / "sys/fs/cgroup" / (is_unified ? "" : controller);
    auto level = std::filesystem::path(line.substr(last + 1)).relative_path();
    for (; !level.empty(); level = level.parent_path())
      groups.push_back({mount / level, is_unified});
    groups.push_back({mount, is_unified});
  }
  return groups;
}

}  // namespace dubito
