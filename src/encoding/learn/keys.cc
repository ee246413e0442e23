#include "encoding/learn/keys.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

template <class Range>
bool holds(const Range& range, std::string_view word) {
  return std::ranges::find(range, word) != range.end();
}

/// In lower case, and cut at spaces, points, underscores and the capitals of camelCase.
std::vector<std::string> words_of(const std::string& name) {
  std::string spaced;
  char previous = ' ';
  for (const char letter : name) {
    if (previous >= 'a' && previous <= 'z' && letter >= 'A' && letter <= 'Z') spaced += ' ';
    spaced += "._-:"sv.find(letter) == std::string_view::npos ? letter : ' ';
    previous = letter;
  }
  std::vector<std::string> words = split(lower_case(spaced), ' ');
  std::erase(words, "");
  return words;
}

/// The share of the steps from one value to the next that pass the test.
template <class Test>
double share_of_steps(std::span<const double> values, const Test& test) {
  double passed = 0;
  for (std::size_t i = 1; i < values.size(); ++i) passed += test(values[i] - values[i - 1]) ? 1 : 0;
  return passed / static_cast<double>(std::max<std::size_t>(values.size(), 2) - 1);
}

double share_of_distinct(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const auto distinct = std::unique(sorted.begin(), sorted.end()) - sorted.begin();
  return static_cast<double>(distinct) / static_cast<double>(values.size());
}

bool are_whole(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
}

/// As "id", "PassengerId" or "Sample Number".
bool is_name_of_keys(const std::vector<std::string>& words) {
  static constexpr std::array things{
      "row"sv,     "line"sv,     "record"sv, "serial"sv,  "s"sv,        "sl"sv,         "sr"sv,
      "sample"sv,  "case"sv,     "entry"sv,  "subject"sv, "patient"sv,  "order"sv,      "invoice"sv,
      "account"sv, "customer"sv, "ticket"sv, "phone"sv,   "employee"sv, "observation"sv};
  static constexpr std::array labels{"number"sv, "no"sv, "nr"sv, "num"sv, "#"sv, "index"sv};
  static constexpr std::array owners{"u"sv,       "user"sv,       "passenger"sv, "person"sv,
                                     "student"sv, "client"sv,     "member"sv,    "product"sv,
                                     "item"sv,    "transaction"sv};
  if (words.empty()) return false;
  // Databases fold PassengerId to one case. Most words that end so are like "acid" and "paid".
  const std::string_view last = words.back();
  const std::string_view owner = last.ends_with("id") ? last.substr(0, last.size() - 2) : "";
  const bool is_joined = holds(owners, owner) || (owner.size() > 2 && holds(things, owner));
  return words.front() == "id" || last == "id" || is_joined ||
         (holds(things, words.front()) && holds(labels, last));
}

/// These may also name a quantity, such as nitric oxide or a stock index.
bool is_name_of_a_counter(const std::string& name, const std::vector<std::string>& words) {
  static constexpr std::array alone{"index"sv,  "idx"sv,       "row"sv, "rownames"sv,
                                    "rownum"sv, "rownumber"sv, "no"sv,  "nr"sv,
                                    "#"sv,      "obs"sv,       "sno"sv};
  if (name == "...1" || name == "level_0") return true;  // As readr and pandas call row labels.
  return !words.empty() && (words[0] == "unnamed" || (words.size() == 1 && holds(alone, words[0])));
}

}  // namespace

bool is_identifier_name(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  return is_name_of_keys(words) || is_name_of_a_counter(name, words);
}

bool is_name_of_units(const std::string& name) {
  static constexpr std::array units{"patient"sv,  "subject"sv,   "participant"sv, "person"sv,
                                    "user"sv,     "customer"sv,  "client"sv,      "student"sv,
                                    "animal"sv,   "household"sv, "individual"sv,  "respondent"sv,
                                    "employee"sv, "specimen"sv};
  const std::vector<std::string> words = words_of(name);
  return is_name_of_keys(words) || (words.size() == 1 && holds(units, words[0]));
}

bool are_repeated_keys(const std::string& name, std::span<const double> values) {
  if (values.empty() || !is_name_of_units(name) || !are_whole(values)) return false;
  // Under a name such as "Sample Number", runs that count up are the rows of files that were
  // joined.
  const bool counts_up = share_of_steps(values, [](double step) { return step == 1; }) > 0.97;
  if (counts_up && words_of(name).size() > 1 && words_of(name).back() != "id") return false;
  const double distinct = share_of_distinct(values);
  return distinct <= 0.75 && distinct * static_cast<double>(values.size()) > 2.5;
}

bool counts_rows(std::span<const double> values) {
  const auto breaks_count = [](double a, double b) { return b != a + 1; };
  return values.size() > 2 && (values[0] == 0 || values[0] == 1) &&
         std::ranges::adjacent_find(values, breaks_count) == values.end();
}

bool are_keys(const std::string& name, std::span<const double> values) {
  if (!are_whole(values)) return false;
  if (share_of_steps(values, [](double step) { return step == 1; }) > 0.97) return true;
  const double distinct = share_of_distinct(values);
  return is_name_of_keys(words_of(name)) ? distinct > 0.5 : distinct == 1;
}

bool are_serial_numbers(std::span<const double> values) {
  if (values.size() < 50 || !are_whole(values)) return false;
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double falls = share_of_steps(values, [](double step) { return step < 0; });
  return lowest >= 1e4 && highest < 1e9 && falls > 0 && falls < 0.1 &&
         share_of_distinct(values) > 0.9;
}

}  // namespace dubito
