#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

/// Linux's control groups, by which a container or a job is given its share of a machine.
namespace dubito {

struct ControlGroup {
  std::filesystem::path folder;
  bool is_unified = false;  ///< Of version 2, whose files have other names than those of 1.
};

/// This process's groups for a controller such as "memory", and all those above them. Some may not
/// exist. `root` is where /proc and /sys are.
std::vector<ControlGroup> control_groups(const std::filesystem::path& root,
                                         std::string_view controller);

}  // namespace dubito
