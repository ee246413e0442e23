#include "app/datasets/column_flags.h"

#include <algorithm>
#include <array>
#include <set>

#include "app/datasets/column_roles.h"
#include "core/text.h"
#include "posterior/contents.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

constexpr std::array reading_flags{std::pair{"--drop", &TableOptions::dropped},
                                   std::pair{"--as-number", &TableOptions::as_numbers},
                                   std::pair{"--as-category", &TableOptions::as_categories}};

}  // namespace

ColumnFlags column_flags(const FitCommand& command, const std::vector<std::string>& names,
                         const std::string& source) {
  ColumnFlags flags;
  for (const auto& [flag, chosen] : reading_flags) {
    for (const Index position : choose_columns(names, command.data.table.*chosen, flag, source)) {
      if (!names[position].empty()) flags[flag].push_back(names[position]);
    }
  }
  const ColumnRoles roles = resolve_roles(command.roles, names, source);
  for (const Role& role : every_role) {
    if (!(roles.*role.column).empty()) flags[role.flag] = {roles.*role.column};
  }
  return flags;
}

std::string inherit_column_flags(FitCommand& command, const std::vector<std::string>& names,
                                 const std::string& source) {
  if (!command.earlier) return {};
  const Encoding& earlier = *PosteriorContents::of(*command.earlier).encoding;
  std::set<std::string> open(names.begin(), names.end());
  for (const auto& [flag, columns] : column_flags(command, names, source)) {
    for (const std::string& name : columns) open.erase(name);
  }
  for (const Index position : choose_columns(names, command.targets, "--target", source))
    open.erase(names[position]);

  std::string typed;
  const auto inherit = [&](const std::string& flag, const auto& add) {
    if (!earlier.flags.contains(flag)) return;
    for (const std::string& name : earlier.flags.at(flag)) {
      if (!open.contains(name)) continue;
      add(name);
      typed += fmt::format(" {} {}", flag, in_quotes(name));
    }
  };
  for (const auto& entry : reading_flags) {
    inherit(entry.first,
            [&](const std::string& name) { (command.data.table.*entry.second).push_back(name); });
  }
  for (const Role& role : every_role) {
    std::string& column = command.roles.*role.column;
    if (column.empty()) inherit(role.flag, [&](const std::string& name) { column = name; });
  }
  if (command.data.table.missing.empty()) command.data.table.missing = earlier.missing;
  return typed;
}

}  // namespace dubito
