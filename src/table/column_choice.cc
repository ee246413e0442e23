#include "table/column_choice.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "table/cells.h"

namespace dubito {
namespace {

std::optional<Index> find_name(std::span<const std::string> names, const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (const auto exact = std::ranges::find(names, name); exact != names.end()) {
    return exact - names.begin();
  }
  const std::string wanted = folded(name);
  if (std::ranges::count(names, wanted, folded) != 1) return std::nullopt;
  return std::ranges::find(names, wanted, folded) - names.begin();
}

Index choose_column(std::span<const std::string> names, const std::string& name,
                    std::string_view flag, const std::string& source) {
  if (const std::optional<Index> position = find_name(names, name)) return *position;
  if (name.empty() || !std::ranges::all_of(name, is_digit)) {
    fail("{} has no column {}, which {} names.{} Its columns are {}.", source, in_quotes(name),
         flag, suggestion(name, names), quoted_list(names));
  }
  const double position = *parse_number(name);
  if (position < 1 || position > static_cast<double>(names.size())) {
    fail("{} is {}, but the columns of {} are numbered 1 to {}.", flag, name, source, names.size());
  }
  return static_cast<Index>(position) - 1;
}

}  // namespace

std::vector<Index> choose_columns(std::span<const std::string> names,
                                  std::span<const std::string> choices, std::string_view flag,
                                  const std::string& source) {
  std::vector<Index> positions;
  for (const std::string& choice : choices) {
    const std::string whole(trimmed(choice));
    for (const std::string& part :
         find_name(names, whole) ? std::vector{whole} : split(whole, ',')) {
      const Index position = choose_column(names, part, flag, source);
      if (std::ranges::count(positions, position) > 0) {
        fail("{} names the column {} twice.", flag, in_quotes(names[position]));
      }
      positions.push_back(position);
    }
  }
  return positions;
}

std::string name_by_position(Index position) { return fmt::format("column{}", position + 1); }

}  // namespace dubito
