#include "encoding/learn/placeholders.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "table/cells.h"

namespace dubito {
namespace {

/// As 99, 999.9 or -999.25.
bool starts_with_nines(double number) {
  return is_whole(std::log10(std::floor(std::abs(number)) + 1));
}

/// What the columns say of one number.
struct Evidence {
  Index columns = 0;  ///< In which it stands apart.
  bool is_in_target = false;
  bool is_doubtful = false;
};

/// A price of 99 among prices of 9 and 19 stands apart too, and so may a loss of 10 among wins.
bool is_far(double placeholder, std::span<const double> values) {
  return (placeholder <= -99 || placeholder >= 999) && std::ranges::all_of(values, [&](double x) {
           return x == placeholder || x / placeholder < 0.2;
         });
}

std::vector<double> numbers_of(const Column& column, const MissingCells& missing) {
  std::vector<double> values;
  for (Index row = 0; row < column.size(); ++row) {
    const double number =
        column.is_packed() ? column.numbers()[row] : parse_number(column[row]).value_or(NAN);
    if (!std::isnan(number) && !missing.has_number(number)) values.push_back(number);
  }
  return values;
}

}  // namespace

std::optional<double> likely_placeholder(std::span<const double> values, double lowest,
                                         double highest) {
  const bool may_be_low = lowest <= -9 && (is_whole(lowest) || starts_with_nines(lowest)) &&
                          std::ranges::count(values, lowest) > 2;
  const bool may_be_high =
      highest >= 99 && starts_with_nines(highest) && std::ranges::count(values, highest) > 2;
  if (!may_be_low && !may_be_high) return std::nullopt;
  double second = highest;
  double below_top = lowest;
  for (const double value : values) {
    if (value > lowest) second = std::min(second, value);
    if (value < highest) below_top = std::max(below_top, value);
  }
  if (second == highest) return std::nullopt;
  if (may_be_low && (second >= 0 || second - lowest > highest - second) && second != -lowest) {
    return lowest;
  }
  if (may_be_high && highest - below_top > below_top - lowest) return highest;
  return std::nullopt;
}

std::vector<double> clear_placeholders(const Table& table, const Encoding& target,
                                       const ColumnChoices& choices) {
  if (choices.by_position) return {};
  const MissingCells missing(target.missing);
  const std::vector<std::string> targets = target.target_names();
  std::map<double, Evidence> found;
  std::vector<std::pair<double, double>> ranges;
  for (Index position = 0; position < std::ssize(table.columns); ++position) {
    if (std::ranges::count(choices.dropped, position) > 0) continue;
    const Column& column = table.columns[position];
    std::vector<double> values = numbers_of(column, missing);
    if (values.empty()) continue;
    const auto [lowest, highest] = std::ranges::minmax(values);
    if (const std::optional<double> value = likely_placeholder(values, lowest, highest)) {
      Evidence& evidence = found[*value];
      ++evidence.columns;
      evidence.is_in_target |= std::ranges::count(targets, column.name()) > 0;
      evidence.is_doubtful |= !is_far(*value, values) ||
                              std::ranges::count(choices.numbers, position) > 0 ||
                              std::ranges::count(choices.categories, position) > 0;
      std::erase(values, *value);
    }
    ranges.emplace_back(std::ranges::min(values), std::ranges::max(values));
  }
  std::vector<double> clear;
  for (const auto& entry : found) {
    const auto& [value, evidence] = entry;
    const auto may_hold_it = [&](const auto& range) {
      return is_near_range(entry.first, range.first, range.second);
    };
    // An input keeps an indicator of its gaps, but a target's rows are lost.
    const bool spares_target =
        !evidence.is_in_target || evidence.columns > 1 || (value < 0 && starts_with_nines(value));
    if (!evidence.is_doubtful && spares_target && std::ranges::none_of(ranges, may_hold_it)) {
      clear.push_back(value);
    }
  }
  return clear;
}

}  // namespace dubito
