#include "posterior/encoding_names.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "core/cells.h"
#include "core/text.h"

namespace dubito {
namespace {

/// The value of a number or of an answer.
std::optional<double> truth_or_number(std::string_view cell) {
  const std::optional<double> truth = parse_truth(cell);
  return truth ? truth : parse_number(cell);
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

NameIndex::NameIndex(std::span<const std::string> names) {
  Spellings spellings;
  for (const std::string& name : names) spellings[name] = 1;
  are_truths_ = names.size() == 2 && are_truths(spellings);
  for (Index position = 0; position < std::ssize(names); ++position) {
    const std::string& name = names[position];
    by_text_.emplace(name, position);
    const auto [entry, is_new] = by_folded_.emplace(folded(name), position);
    if (!is_new) entry->second.reset();
    std::optional<double> value = are_truths_ ? truth_or_number(name) : parse_number(name);
    if (!value) value = parse_number(name, DecimalMark::point);
    if (!value) value = parse_number(name, DecimalMark::comma);
    if (value) by_value_.emplace(*value, position);
  }
}

std::optional<Index> NameIndex::find(std::string_view cell) const {
  if (const auto found = by_text_.find(cell); found != by_text_.end()) return found->second;
  if (const auto found = by_folded_.find(folded(cell)); found != by_folded_.end()) {
    return found->second;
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
  return found == by_value_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dubito
