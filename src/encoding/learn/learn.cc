#include "encoding/learn/learn.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/layout.h"
#include "encoding/learn/keys.h"
#include "encoding/learn/placeholders.h"
#include "encoding/learn/survey.h"
#include "encoding/learn/target.h"
#include "table/amount_columns.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

NumberFormat format_of(Content content) {
  if (content == Content::truths) return NumberFormat::truth;
  if (content == Content::dates) return NumberFormat::date;
  return content == Content::times ? NumberFormat::time : NumberFormat::plain;
}

class Learner {
 public:
  Learner(Encoding encoding, const Table& table, std::span<const Index> rows,
          const ColumnChoices& choices)
      : table_(table),
        rows_(rows),
        choices_(choices),
        missing_(encoding.missing),
        learned_{std::move(encoding)} {}

  LearnedEncoding run() && {
    learn_targets();
    const std::vector<std::string> targets = learned_.encoding.target_names();
    for (Index position = 0; position < std::ssize(table_.columns); ++position) {
      const std::string& name = table_.columns[position].name();
      if (!name.empty()) learned_.encoding.layout.push_back(name);
      if (std::ranges::count(targets, name) == 0) learn(position);
    }
    if (choices_.learn_texts) choices_.learn_texts(learned_, table_, rows_);
    if (learned_.encoding.columns.empty()) fail_without_inputs();
    if (learned_.encoding.layout == inputs_and_targets(learned_.encoding))
      learned_.encoding.layout.clear();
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
    if (encoding.classifies()) {
      const Column& column = *table_.find(encoding.targets[0].name);
      if (!column.is_packed()) names_in(column);
      return;
    }
    for (TargetEncoding& target : encoding.targets) {
      const std::vector<double> values = read_target(encoding, target, table_, rows_);
      target.scaling = winsorised_scaling(values);
      const auto [lowest, highest] = std::ranges::minmax(values);
      check_placeholder(target.name, values, lowest, highest);
    }
  }

  void learn(Index position) {
    const Column& column = table_.columns[position];
    const auto is_among = [&](const std::vector<Index>& chosen) {
      return std::ranges::count(chosen, position) > 0;
    };
    if (column.name().empty()) return pass_over_unnamed(position);
    if (is_among(choices_.dropped)) return leave_out(column, "dropped");
    if (is_among(choices_.categories)) return learn_categories(column.as_text());
    const Content content = survey(table_, column, missing_);
    const std::string unit = content == Content::amounts ? unit_of(table_, column, missing_) : "";
    if (is_among(choices_.numbers))
      return learn_numbers(column, format_of(content), unit, /*is_asked=*/true);
    if ((content == Content::nothing || content == Content::truths) && has_other_answers(column)) {
      return learn_categories(column);
    }
    switch (content) {
      case Content::nothing:
        return leave_out(column, "empty");
      case Content::unread_dates:
        return leave_out(column, "dates or times; write them as 2024-03-10 or 18:30 to use them");
      case Content::identifiers:
        return leave_out(column, "identifiers; --as-category keeps it");
      case Content::free_text:
        if (!choices_.learn_texts) return leave_out(column, "free text; --as-category keeps it");
        return learned_.encoding.columns.push_back(
            {.name = column.name(), .kind = ColumnEncoding::Kind::text});
      case Content::numbers:
        if (!choices_.by_position && table_.has_header && is_name_of_units(column.name()) &&
            are_repeated_keys(column.name(), all_numbers_in(column))) {
          return learn_categories(column.as_text());
        }
        if (!choices_.by_position && holds_codes(column)) return learn_categories(column);
        if (holds_keys(position)) {
          return leave_out(column, "row numbers or identifiers; --as-number keeps it");
        }
        [[fallthrough]];
      case Content::amounts:
      case Content::truths:
      case Content::dates:
      case Content::times:
        return learn_numbers(column, format_of(content), unit, /*is_asked=*/false);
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

  /// Whether it is a name, though a file would write a missing cell so.
  [[nodiscard]] bool only_looks_missing(std::string_view cell) const {
    return choices_.marks_gaps && !cell.empty() && missing_.among_numbers(cell) &&
           !missing_.has_spelling(cell) && !parse_number(cell);
  }

  /// Whether to read such names as gaps would merge them, with each other or with real gaps.
  [[nodiscard]] bool has_other_answers(const Column& column) const {
    if (!choices_.marks_gaps || column.is_packed()) return false;
    std::set<std::string_view> answers;
    for (const Index row : rows_) {
      if (column[row].empty() || only_looks_missing(column[row])) answers.insert(column[row]);
    }
    return answers.size() > 1;
  }

  void pass_over_unnamed(Index position) {
    const Column& column = table_.columns[position];
    for (Index row = 0; row < column.size(); ++row) {
      if (column.spelling(row).empty()) continue;
      return learned_.left_out.push_back(
          {name_by_position(position), position == 0 ? "row labels" : "it has no name"});
    }
  }

  std::vector<double> numbers_in(const Column& column, std::span<const Index> rows,
                                 NumberFormat format, std::string_view unit = {}) const {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const Index row : rows) {
      const double number = number_in(table_, column, row, missing_, format, unit);
      if (!std::isnan(number)) values.push_back(number);
    }
    return values;
  }

  /// Of every row, and not only of those that are for training.
  [[nodiscard]] std::vector<double> all_numbers_in(const Column& column) const {
    std::vector<Index> rows(table_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    return numbers_in(column, rows, NumberFormat::plain);
  }

  /// As postcodes: five digits or more, all equally long, some with a zero in front, and repeating.
  [[nodiscard]] bool holds_codes(const Column& column) const {
    if (column.is_packed()) return false;
    const Spellings spellings = spellings_in(column, rows_, missing_);
    if (spellings.empty() || !repeat_usefully(spellings)) return false;
    const std::size_t length = spellings.begin()->first.size();
    bool is_padded = false;
    for (const auto& [spelling, count] : spellings) {
      if (spelling.size() != length || !std::ranges::all_of(spelling, is_digit)) return false;
      is_padded |= spelling[0] == '0';
    }
    return length >= 5 && is_padded;
  }

  [[nodiscard]] bool holds_keys(Index position) const {
    const Column& column = table_.columns[position];
    if (table_.has_header ? !is_identifier_name(column.name()) : position > 0) return false;
    const std::vector<double> values = all_numbers_in(column);
    return table_.has_header ? are_keys(column.name(), values)
                             : counts_rows(values) || are_serial_numbers(values);
  }

  void learn_numbers(const Column& column, NumberFormat format, std::string_view unit,
                     bool is_asked) {
    const std::vector<double> values = numbers_in(column, rows_, format, unit);
    if (values.empty()) return leave_out(column, "empty");
    ColumnEncoding encoded = number_column(column.name(), values, values.size() < rows_.size());
    if (format != NumberFormat::plain || !unit.empty()) encoded.format = format;
    encoded.unit = unit;
    const bool is_constant = encoded.lowest == encoded.highest && !encoded.missing_indicator;
    if (is_constant && !is_asked && !choices_.by_position) return leave_out(column, "constant");
    if (format == NumberFormat::plain) {
      check_placeholder(column.name(), values, encoded.lowest, encoded.highest);
      if (!is_asked && unit.empty()) check_quantity(column, encoded.highest);
    }
    learned_.encoding.columns.push_back(std::move(encoded));
  }

  /// Warns of numbers that may measure nothing.
  void check_quantity(const Column& column, double highest) {
    const bool may_count = highest + 1 >= std::ssize(rows_) && highest <= table_.rows();
    if (may_count && counts_rows(all_numbers_in(column))) {
      return warn(fmt::format("{} counts the rows. It is used as an input; --drop leaves it out.",
                              in_quotes(column.name())));
    }
    for (Index row = 0; !column.is_packed() && row < column.size(); ++row) {
      const std::string_view cell = column[row];
      if (cell.size() < 4 || cell[0] != '0' || !is_digit(cell[1])) continue;
      return warn(fmt::format(
          "{} has leading zeros, as in {}. It is used as a number; --as-category is for codes.",
          in_quotes(column.name()), in_quotes(cell)));
    }
  }

  void learn_categories(const Column& column) {
    ColumnEncoding encoded{.name = column.name(), .kind = ColumnEncoding::Kind::category};
    encoded.categories = names_in(column, &encoded.missing_indicator);
    if (choices_.by_position && std::ssize(encoded.categories) > most_categories) {
      fail(
          "{}: column {} has over {} different values, too many for an imported network. Group the "
          "rare ones.",
          table_.source, in_quotes(column.name()), most_categories);
    }
    if (encoded.feature_count() == 1) {
      return leave_out(column, encoded.categories.empty() ? "empty" : "constant");
    }
    learned_.encoding.columns.push_back(std::move(encoded));
  }

  /// Case can matter (letters, units), so the user hears of names that were merged.
  std::vector<std::string> names_in(const Column& column, bool* has_gaps = nullptr) {
    Spellings spellings = spellings_in(column, rows_, missing_);
    for (const Index row : rows_) {
      const std::string_view cell = column[row];
      if (only_looks_missing(cell) && missing_.among_text(cell)) ++spellings[cell];
    }
    Index cells = 0;
    for (const auto& [spelling, count] : spellings) cells += count;
    if (has_gaps != nullptr) *has_gaps = cells < std::ssize(rows_);
    auto [names, merged] = distinct_names(spellings, choices_.match_case);
    if (!merged.empty()) {
      warn(
          fmt::format("{} holds both {} and {}, which count as one. --match-case keeps them apart.",
                      in_quotes(column.name()), in_quotes(merged[0]), in_quotes(merged[1])));
    }
    return std::move(names);
  }

  void check_placeholder(const std::string& column, std::span<const double> values, double lowest,
                         double highest) {
    if (const auto value = likely_placeholder(values, lowest, highest)) {
      placeholders_[*value].push_back(column);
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
  const ColumnChoices& choices_;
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

/// `ranked` holds the values too, and those below its middle come before the others.
Scaling scaling_from_halves(std::span<const double> values, std::span<double> ranked) {
  const Index middle = std::ssize(ranked) / 2;
  const auto ranked_at = [&](Index rank) {
    const std::span half = rank < middle ? ranked.first(middle) : ranked.subspan(middle);
    std::ranges::nth_element(half, half.begin() + (rank < middle ? rank : rank - middle));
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

}  // namespace

LearnedEncoding learn_columns(Encoding encoding, const Table& table, std::span<const Index> rows,
                              const ColumnChoices& choices) {
  return Learner(std::move(encoding), table, rows, choices).run();
}

void learn_target_scalings(Encoding& encoding, const Table& table, std::span<const Index> rows) {
  if (encoding.classifies()) return;
  for (TargetEncoding& target : encoding.targets) {
    target.scaling = winsorised_scaling(read_target(encoding, target, table, rows));
  }
}

ColumnEncoding number_column(std::string name, std::vector<double> values, bool has_gaps) {
  ColumnEncoding column{.name = std::move(name), .missing_indicator = has_gaps};
  std::vector<double> ranked = values;
  const auto middle = ranked.begin() + std::ssize(ranked) / 2;
  std::nth_element(ranked.begin(), middle, ranked.end());
  const double below = ranked.size() % 2 == 1 ? *middle : *std::max_element(ranked.begin(), middle);
  column.median = (below + *middle) / 2;
  column.lowest = *std::min_element(ranked.begin(), middle + 1);
  column.highest = *std::max_element(middle, ranked.end());
  column.scaling = scaling_from_halves(values, ranked);
  if (column.lowest == 0 && column.highest == 1 &&
      std::ranges::all_of(values, [](double x) { return is_whole(x); })) {
    column.format = NumberFormat::truth;
  }
  return column;
}

Scaling winsorised_scaling(std::span<const double> values) {
  std::vector<double> ranked(values.begin(), values.end());
  std::ranges::nth_element(ranked, ranked.begin() + std::ssize(ranked) / 2);
  return scaling_from_halves(values, ranked);
}

}  // namespace dubito
