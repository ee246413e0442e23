#include "posterior/encoding_learn.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/encoding_survey.h"
#include "posterior/encoding_target.h"

namespace dubito {
namespace {

bool is_whole(double number) { return number == std::floor(number); }

/// Whether the values count 0, 1, 2... or 1, 2, 3...
bool counts_rows(const std::vector<double>& values) {
  const auto breaks_count = [](double a, double b) { return b != a + 1; };
  return values.size() > 2 && (values[0] == 0 || values[0] == 1) &&
         std::adjacent_find(values.begin(), values.end(), breaks_count) == values.end();
}

bool are_keys(std::vector<double> values) {
  if (!std::all_of(values.begin(), values.end(), is_whole)) return false;
  std::sort(values.begin(), values.end());
  const auto distinct = std::unique(values.begin(), values.end()) - values.begin();
  return 2 * distinct > std::ssize(values);
}

/// A repeated extreme such as -200 or 9999 that stands apart from the other values.
std::optional<double> likely_placeholder(const std::vector<double>& sorted) {
  const double lowest = sorted.front();
  const double highest = sorted.back();
  const auto second = std::upper_bound(sorted.begin(), sorted.end(), lowest);
  const auto top = std::lower_bound(sorted.begin(), sorted.end(), highest);
  if (second >= top) return std::nullopt;
  const double below_top = *(top - 1);
  if (lowest <= -9 && is_whole(lowest) && second - sorted.begin() > 2 &&
      (*second >= 0 || *second - lowest > highest - *second) && *second != -lowest) {
    return lowest;
  }
  const bool all_nines = highest >= 99 && is_whole(std::log10(highest + 1));
  if (all_nines && sorted.end() - top > 2 && highest - below_top > below_top - lowest) {
    return highest;
  }
  return std::nullopt;
}

class Learner {
 public:
  Learner(Encoding encoding, const Table& table, std::span<const Index> rows)
      : table_(table), rows_(rows), missing_(encoding.missing), learned_{std::move(encoding)} {}

  LearnedEncoding run() && {
    learn_targets();
    const std::vector<std::string> targets = learned_.encoding.target_names();
    for (const Column& column : table_.columns) {
      if (std::find(targets.begin(), targets.end(), column.name()) == targets.end()) learn(column);
    }
    if (learned_.encoding.columns.empty()) fail_without_inputs();
    for (const auto& [value, names] : placeholders_) {
      warn(
          fmt::format("{0} stands apart from the other values of {1}. If it marks a missing "
                      "cell, pass --missing {0}.",
                      value, quoted_list(names)));
    }
    return std::move(learned_);
  }

 private:
  void learn_targets() {
    Encoding& encoding = learned_.encoding;
    if (encoding.classifies()) return check_case(encoding.targets[0].name, encoding.classes);
    learn_target_scalings(encoding, table_, rows_);
    for (const TargetEncoding& target : encoding.targets) {
      check_placeholder(target.name, read_target(encoding, target, table_, rows_));
    }
  }

  void learn(const Column& column) {
    if (column.name().empty()) {
      if (&column == &table_.columns.front()) leave_out(column, "row labels");
      return;
    }
    switch (survey(table_, column, missing_)) {
      case Content::nothing:
        return leave_out(column, "empty");
      case Content::dates:
        return leave_out(column, "dates or times; write them as numbers to use them");
      case Content::identifiers:
        return leave_out(column, "identifiers or free text");
      case Content::numbers:
        return learn_numbers(column);
      case Content::codes:
        warn(
            fmt::format("{} mixes numbers and text, so it is read as categories. If the text "
                        "marks a missing cell, name it with --missing.",
                        in_quotes(column.name())));
        [[fallthrough]];
      case Content::categories:
        return learn_categories(column);
    }
  }

  void learn_numbers(const Column& column) {
    std::vector<double> values;
    values.reserve(rows_.size());
    for (const Index row : rows_) {
      const double number = number_in(table_, column, row, missing_);
      if (!std::isnan(number)) values.push_back(number);
    }
    if (values.empty()) return leave_out(column, "empty");

    // Values alone cannot tell a row counter from a day or a dose, so the name must agree.
    if (is_identifier_name(column.name()) && are_keys(values)) {
      return leave_out(column, "row numbers or identifiers");
    }
    if (counts_rows(values)) {
      warn(fmt::format("{} counts the rows. It is used as an input; remove it if it is not one.",
                       in_quotes(column.name())));
    }

    ColumnEncoding encoded = number_column(column.name(), values, values.size() < rows_.size());
    if (encoded.lowest == encoded.highest && !encoded.missing_indicator) {
      return leave_out(column, "constant");
    }
    check_placeholder(column.name(), std::move(values));
    learned_.encoding.columns.push_back(std::move(encoded));
  }

  void learn_categories(const Column& column) {
    ColumnEncoding encoded{.name = column.name(), .kind = ColumnEncoding::Kind::category};
    std::set<std::string_view> names;
    for (const Index row : rows_) {
      if (missing_.among_text(column[row])) {
        encoded.missing_indicator = true;
      } else {
        names.insert(column[row]);
      }
    }
    encoded.categories.assign(names.begin(), names.end());
    if (encoded.feature_count() == 1)
      return leave_out(column, names.empty() ? "empty" : "constant");
    check_case(column.name(), encoded.categories);
    learned_.encoding.columns.push_back(std::move(encoded));
  }

  void check_placeholder(const std::string& column, std::vector<double> values) {
    std::sort(values.begin(), values.end());
    if (const auto value = likely_placeholder(values)) placeholders_[*value].push_back(column);
  }

  /// Case can matter (letters, units), so such names are reported rather than merged.
  void check_case(const std::string& column, const std::vector<std::string>& names) {
    std::map<std::string, std::string_view> by_lower_case;
    for (const std::string& name : names) {
      const auto [other, is_new] = by_lower_case.emplace(lower_case(name), name);
      if (is_new) continue;
      return warn(fmt::format("{} holds both {} and {}, which count as different values.",
                              in_quotes(column), in_quotes(other->second), in_quotes(name)));
    }
  }

  void leave_out(const Column& column, const char* reason) {
    learned_.left_out.push_back({column.name(), reason});
  }

  void warn(std::string warning) { learned_.warnings.push_back(std::move(warning)); }

  [[noreturn]] void fail_without_inputs() const {
    std::string reasons;
    for (const auto& [name, reason] : learned_.left_out) {
      if (reasons.size() < 500)
        reasons += fmt::format(" Left out {} ({}).", in_quotes(name), reason);
    }
    fail("{} has no column to predict {} from.{}", table_.source,
         quoted_list(learned_.encoding.target_names()), reasons);
  }

  const Table& table_;
  std::span<const Index> rows_;
  MissingCells missing_;
  LearnedEncoding learned_;
  std::map<double, std::vector<std::string>> placeholders_;
};

Scaling clipped_scaling(std::span<const double> values, double low, double high) {
  // In units of the range, so that the squares of very small values do not vanish.
  const double range = high - low;
  const auto count = static_cast<double>(values.size());
  const auto share = [&](double value) { return (std::clamp(value, low, high) - low) / range; };
  double mean = 0;
  for (const double value : values) mean += share(value);
  mean /= count;
  double squares = 0;
  for (const double value : values) squares += (share(value) - mean) * (share(value) - mean);
  const double scale = range * std::sqrt(squares / count);
  return {.centre = low + range * mean, .scale = scale > 0 ? scale : 1};
}

}  // namespace

LearnedEncoding learn_columns(Encoding encoding, const Table& table, std::span<const Index> rows,
                              const ColumnChoices& /*choices*/) {
  return Learner(std::move(encoding), table, rows).run();
}

void learn_target_scalings(Encoding& encoding, const Table& table, std::span<const Index> rows) {
  if (encoding.classifies()) return;
  for (TargetEncoding& target : encoding.targets) {
    target.scaling = winsorised_scaling(read_target(encoding, target, table, rows));
  }
}

ColumnEncoding number_column(std::string name, std::vector<double> values, bool has_gaps) {
  ColumnEncoding column{.name = std::move(name),
                        .missing_indicator = has_gaps,
                        .scaling = winsorised_scaling(values)};
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  const double below = values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle);
  column.median = (below + *middle) / 2;
  column.lowest = *std::min_element(values.begin(), middle + 1);
  column.highest = *std::max_element(middle, values.end());
  return column;
}

Scaling winsorised_scaling(std::span<const double> values) {
  std::vector<double> ranked(values.begin(), values.end());
  const auto ranked_at = [&](Index rank) {
    std::nth_element(ranked.begin(), ranked.begin() + rank, ranked.end());
    return ranked[rank];
  };
  const Index last = std::ssize(values) - 1;
  for (const Index tail : {std::min(divide_up(last + 1, 100), last), Index{0}}) {
    const double low = ranked_at(tail);
    const double high = ranked_at(last - tail);
    if (low < high) return clipped_scaling(values, low, high);
  }
  return {.centre = values.front(), .scale = 1};
}

}  // namespace dubito
