#include "encoding/names.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "core/hash.h"
#include "core/text.h"
#include "table/cells.h"

namespace dubito {
namespace {

/// The value of a number or of an answer.
std::optional<double> truth_or_number(std::string_view cell) {
  const std::optional<double> truth = parse_truth(cell);
  return truth ? truth : parse_number(cell);
}

/// From here on, neighbouring integers share a double.
bool is_beyond_exact(double number) { return std::abs(number) >= 0x1p53; }

/// The double nearest to an integer that is written in full, if it may be another's too.
std::optional<double> long_integer(std::string_view cell) {
  if (cell.find_first_not_of("+-0123456789") != std::string_view::npos) return std::nullopt;
  const std::optional<double> number = parse_number(cell);
  return number && is_beyond_exact(*number) ? number : std::nullopt;
}

}  // namespace

bool are_truths(const Spellings& spellings) {
  std::set<double> values;
  std::set<std::string> words;
  for (const auto& [spelling, count] : spellings) {
    const std::optional<double> value = truth_or_number(spelling);
    if (value != 0 && value != 1) return false;
    values.insert(*value);
    words.insert(lower_case(spelling));
  }
  // The letters N, T and F together are some other code.
  const bool mixes_letters =
      (words.contains("y") || words.contains("n")) && (words.contains("t") || words.contains("f"));
  return values.size() == 2 && !mixes_letters;
}

DistinctNames distinct_names(const Spellings& spellings, bool match_case) {
  constexpr double after_numbers = std::numeric_limits<double>::infinity();
  const bool truths = !match_case && are_truths(spellings);
  using Place = std::tuple<double, std::string, std::string_view>;
  std::map<Place, std::set<std::pair<Index, std::string_view>>> groups;
  for (const auto& [spelling, count] : spellings) {
    const Place place = truths ? Place(*truth_or_number(spelling), "", "")
                               : Place(parse_number(spelling).value_or(after_numbers),
                                       folded(spelling), match_case ? spelling : "");
    groups[place].emplace(-count, spelling);
  }
  DistinctNames distinct;
  for (const auto& [place, group] : groups) {
    distinct.names.emplace_back(group.begin()->second);
    if (group.size() == 1 || !distinct.merged.empty()) continue;
    distinct.merged = {distinct.names.back(), std::string(std::next(group.begin())->second)};
  }
  return distinct;
}

std::string masked_name(std::string_view name, bool match_case) {
  // By value too, but for codes with leading zeros or more digits than a double holds.
  const bool is_plain = !name.empty() && name.size() <= 15 &&
                        !(name.size() > 1 && name[0] == '0' && is_digit(name[1]));
  const std::optional<double> number = is_plain ? parse_number(name) : std::nullopt;
  const std::string text = number       ? fmt::format("{}", *number)
                           : match_case ? std::string(name)
                                        : folded(name);
  return fmt::format("#{:016x}", hash_bytes(std::as_bytes(std::span(text))));
}

NameIndex::NameIndex(std::span<const std::string> names) {
  Spellings spellings;
  for (const std::string& name : names) spellings[name] = 1;
  are_truths_ = names.size() == 2 && are_truths(spellings);
  std::vector<double> ambiguous;
  for (Index position = 0; position < std::ssize(names); ++position) {
    const std::string& name = names[position];
    by_text_.emplace(name, position);
    if (name.size() == 17 && name[0] == '#') {
      has_masked_ = true;
      continue;
    }
    const auto [entry, is_new] = by_folded_.emplace(folded(name), position);
    if (!is_new) entry->second.reset();
    std::optional<double> value = are_truths_ ? truth_or_number(name) : parse_number(name);
    if (!value) value = parse_number(name, DecimalMark::point);
    if (!value) value = parse_number(name, DecimalMark::comma);
    const bool is_taken = value && !by_value_.emplace(*value, position).second;
    if (is_taken && is_beyond_exact(*value)) ambiguous.push_back(*value);
  }
  for (const double value : ambiguous) by_value_.erase(value);
}

std::optional<Index> NameIndex::find(std::string_view cell) const {
  if (const auto found = by_text_.find(cell); found != by_text_.end()) return found->second;
  for (const bool match_case : {true, false}) {
    const auto found = has_masked_ ? by_text_.find(masked_name(cell, match_case)) : by_text_.end();
    if (found != by_text_.end()) return found->second;
  }
  if (const auto found = by_folded_.find(folded(cell)); found != by_folded_.end()) {
    return found->second;
  }
  if (const std::optional<double> rounded = long_integer(cell)) {
    // A name in other digits is another integer. Only one that was a double itself can match.
    const auto found = by_text_.find(fmt::format("{}", *rounded));
    return found == by_text_.end() ? std::nullopt : std::optional(found->second);
  }
  for (const std::optional<double>& value :
       {parse_number(cell, DecimalMark::point), parse_number(cell, DecimalMark::comma),
        are_truths_ ? parse_truth(cell) : std::nullopt}) {
    if (const std::optional<Index> position = value ? find(*value) : std::nullopt) return position;
  }
  return std::nullopt;
}

std::optional<Index> NameIndex::find(double number) const {
  const auto found = std::isnan(number) ? by_value_.end() : by_value_.find(number);
  if (found != by_value_.end()) return found->second;
  const auto masked =
      has_masked_ ? by_text_.find(masked_name(fmt::format("{}", number), true)) : by_text_.end();
  return masked == by_text_.end() ? std::nullopt : std::optional(masked->second);
}

}  // namespace dubito
