#include "readers/text/header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "table/cells.h"

namespace dubito {
namespace {

std::string_view cell_of(const SampleRecord& record, Index column) {
  return column < std::ssize(record.cells) ? std::string_view{record.cells[column]} : "";
}

Index filled_cells(const SampleRecord& record) {
  return std::ssize(record.cells) - std::ranges::count(record.cells, "");
}

std::optional<double> any_number(std::string_view cell) {
  const std::optional<double> number = parse_number(cell);
  return number ? number : parse_number(cell, DecimalMark::comma);
}

bool is_whole(double number) { return number == std::floor(number); }

std::vector<double> numbers_of(const SampleRecord& record) {
  std::vector<double> numbers;
  for (const std::string& cell : record.cells) {
    if (const std::optional<double> number = any_number(cell)) numbers.push_back(*number);
  }
  return numbers;
}

/// Years, positions and wavelengths are fair names, and they come in order as data seldom does.
bool form_a_series(const std::vector<double>& numbers) {
  const auto none_is = [&](auto out_of_step) {
    return std::adjacent_find(numbers.begin(), numbers.end(), out_of_step) == numbers.end();
  };
  if (numbers.size() >= 8) return none_is(std::greater_equal()) || none_is(std::less_equal());
  return numbers.size() >= 2 && none_is([](double a, double b) { return b != a + 1; });
}

class HeaderFinder {
 public:
  HeaderFinder(const Sample& sample, const std::string& source)
      : sample_(sample), records_(sample.records), source_(source) {
    // Titles and names come first, so the later half of the sample shows what the columns hold.
    for (Index column = 0; column < sample.width; ++column) {
      std::array<Index, 3> counts{};
      for (const SampleRecord& record : records_.subspan(records_.size() / 2)) {
        const std::string_view cell = cell_of(record, column);
        if (!missing_.among_numbers(cell)) ++counts.at(static_cast<std::size_t>(kind_of(cell)));
      }
      const auto [texts, numbers, dates] = counts;
      if (std::max(numbers, dates) >= std::max<Index>(texts, 1)) {
        typed_.emplace_back(column, numbers >= dates ? CellKind::number : CellKind::date);
      }
      if (texts + numbers + dates > 0) ++used_columns_;
    }
    while (first_row_ < size() && !is_a_full_row(first_row_)) ++first_row_;
  }

  [[nodiscard]] Header find(std::span<const std::string> names) const {
    std::optional<Index> header = holding(names);
    if (!header) header = above_the_rows();
    if (header) return at(*header);
    if (first_row_ == size()) return at(0);
    if (typed_.empty() ? heads_text() : heads_numbers()) return at(first_row_);
    if (starts_a_count()) return at(first_row_ - 1);
    // Names above rows of another length are a fault to report, and no title.
    const Index start = start_of_rows();
    if (start > 0 && filled_cells(records_[start - 1]) > 1) return at(start - 1);
    return without_names();
  }

  [[nodiscard]] Header on_line(Index line) const {
    const auto found = std::ranges::find(
        records_, line, [](const SampleRecord& record) { return record.position.line; });
    if (found == records_.end()) {
      fail("--header is {}, but that line of {} is empty, or too far down to be its header.", line,
           source_);
    }
    return at(found - records_.begin());
  }

  [[nodiscard]] Header without_names() const {
    Index start = 0;
    while (std::ssize(records_[start].cells) != sample_.width) ++start;
    if (first_row_ < size() &&
        std::all_of(records_.begin() + start, records_.begin() + first_row_,
                    [](const auto& one) { return filled_cells(one) == 1; })) {
      start = start_of_rows();
    }
    return {Header::Kind::none, records_[start].position, start};
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(records_); }
  [[nodiscard]] Index line_of(Index record) const { return records_[record].position.line; }

  /// Whether it is as bare as a title. A header may leave its first cell empty.
  [[nodiscard]] bool is_sparse(Index record) const {
    const Index unnamed = records_[record].cells[0].empty() ? 1 : 0;
    return 2 * (filled_cells(records_[record]) + unnamed) <= used_columns_;
  }

  /// Of the columns of numbers or dates: how many hold such a value here, and how many other text.
  [[nodiscard]] std::pair<Index, Index> values_and_texts(Index record) const {
    std::pair<Index, Index> counts;
    for (const auto& [column, kind] : typed_) {
      const std::string_view cell = cell_of(records_[record], column);
      if (!missing_.among_numbers(cell)) ++(kind_of(cell) == kind ? counts.first : counts.second);
    }
    return counts;
  }

  [[nodiscard]] bool may_be_a_row(Index record) const {
    return std::ssize(records_[record].cells) == sample_.width &&
           values_and_texts(record).second == 0;
  }

  [[nodiscard]] bool is_a_full_row(Index record) const {
    return !is_sparse(record) && may_be_a_row(record) &&
           (typed_.empty() || values_and_texts(record).first > 0);
  }

  /// Whether the first row is number 0 or 1 of pandas or R, below a header that leaves it unnamed.
  [[nodiscard]] bool starts_a_count() const {
    const std::string& label = records_[first_row_].cells[0];
    return first_row_ > 0 && records_[first_row_ - 1].cells[0].empty() &&
           (label == "0" || label == "1") && values_and_texts(first_row_ - 1).first == 0;
  }

  /// The first row, which may be one with many gaps.
  [[nodiscard]] Index start_of_rows() const {
    Index start = first_row_;
    const auto is_a_row = [&](Index record) {
      return may_be_a_row(record) &&
             (values_and_texts(record).first > 0 || filled_cells(records_[record]) > 1);
    };
    while (start > 0 && is_a_row(start - 1)) --start;
    return start;
  }

  /// The fullest of the first records that hold most of the names.
  [[nodiscard]] std::optional<Index> holding(std::span<const std::string> names) const {
    constexpr Index most_lines_like_rows = 10;
    std::optional<Index> best;
    for (Index record = 0; record < std::min(size(), first_row_ + most_lines_like_rows); ++record) {
      std::set<std::string> cells;
      for (const std::string& cell : records_[record].cells) cells.insert(folded(cell));
      const auto is_held = [&](const std::string& name) { return cells.contains(folded(name)); };
      const Index held = std::ranges::count_if(names, is_held);
      const bool is_like_a_row = !typed_.empty() && may_be_a_row(record);
      if (is_sparse(record) || 2 * held <= std::ssize(names) ||
          (is_like_a_row && (held < std::ssize(names) || record > first_row_))) {
        continue;
      }
      if (!best || (!may_be_a_row(record) && weight(record) > weight(*best))) best = record;
    }
    return best;
  }

  /// The fullest record that has text where the rows have numbers or dates.
  [[nodiscard]] std::optional<Index> above_the_rows() const {
    std::optional<Index> best;
    for (Index record = 0; record < first_row_; ++record) {
      const auto [values, texts] = values_and_texts(record);
      if (is_sparse(record) || texts == 0 || records_[record].cells.size() > longest_header())
        continue;
      if (!best || weight(record) > weight(*best)) best = record;
    }
    if (best) require_names(*best);
    return best;
  }

  [[nodiscard]] std::size_t longest_header() const {
    return sample_.separator == by_spaces ? sample_.width + 1 : most_columns;
  }

  /// How much a record looks like the header. Between spaces, a title may have as many words.
  [[nodiscard]] std::pair<bool, Index> weight(Index record) const {
    return {std::ssize(records_[record].cells) == sample_.width, filled_cells(records_[record])};
  }

  /// A first row with one stray cell must not pass for a header.
  void require_names(Index record) const {
    const auto [values, texts] = values_and_texts(record);
    const std::vector<double> numbers = numbers_of(records_[record]);
    const bool has_fractions = !std::ranges::all_of(numbers, is_whole);
    if (texts == 1 && (values > 2 || has_fractions) && !form_a_series(numbers)) {
      fail_in_doubt(record);
    }
  }

  /// Whether a first record of numbers names the columns, as years or pandas' 0, 1, 2... do.
  [[nodiscard]] bool heads_numbers() const {
    const std::vector<double> names = numbers_of(records_[first_row_]);
    const auto rows = records_.subspan(first_row_ + 1);
    if (rows.empty() || !form_a_series(names) || repeated_texts() > 0) return false;
    const auto is_series = [](const SampleRecord& row) { return form_a_series(numbers_of(row)); };
    const Index strange = std::ranges::count_if(typed_, [&](const auto& typed) {
      return is_unlike(any_number(cell_of(records_[first_row_], typed.first)), rows, typed.first);
    });
    const bool is_telling = names.size() > 2 || names[0] >= 1000;
    if (2 * std::ranges::count_if(rows, is_series) > std::ssize(rows) &&
        2 * strange <= std::ssize(names)) {
      return false;
    }
    if (!is_telling || 2 * strange <= std::ssize(names)) fail_in_doubt(first_row_);
    return true;
  }

  /// Whether the number is far beyond those of the column, or whole where they hardly ever are.
  static bool is_unlike(std::optional<double> number, std::span<const SampleRecord> rows,
                        Index column) {
    std::vector<double> values;
    for (const SampleRecord& row : rows) {
      if (const auto value = any_number(cell_of(row, column))) values.push_back(*value);
    }
    if (!number || values.empty()) return false;
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double margin = (highest - lowest) / 2;
    return *number < lowest - margin || *number > highest + margin ||
           (is_whole(*number) && 4 * std::ranges::count_if(values, is_whole) < std::ssize(values));
  }

  /// The texts of the first row that come again below them, as values do and names do not.
  [[nodiscard]] Index repeated_texts() const {
    Index repeated = 0;
    for (Index column = 0; column < sample_.width; ++column) {
      const std::string_view name = cell_of(records_[first_row_], column);
      const auto repeats_it = [&](const SampleRecord& row) { return cell_of(row, column) == name; };
      if (name.empty() || kind_of(name) != CellKind::text) continue;
      if (std::ranges::any_of(records_.subspan(first_row_ + 1), repeats_it)) ++repeated;
    }
    return repeated;
  }

  /// Whether a first record of text names the columns.
  [[nodiscard]] bool heads_text() const {
    const Index repeated = repeated_texts();
    if (repeated > 0 && 2 * repeated <= used_columns_) fail_in_doubt(first_row_);
    return repeated == 0;
  }

  [[noreturn]] void fail_in_doubt(Index record) const {
    fail(
        "{0} line {1} may be the header or a row: {2}. Pass --header {1} if it names the columns, "
        "or --header 0 if no line does.",
        source_, line_of(record), quoted_list(records_[record].cells, 6));
  }

  /// Whether the rows start with 1, 2, 3... or with texts that all differ, and have no empty end.
  [[nodiscard]] bool have_labels(std::span<const SampleRecord> rows) const {
    std::set<std::string_view> labels;
    for (const SampleRecord& row : rows) {
      const std::string& label = row.cells[0];
      const bool is_counted = label == std::to_string(labels.size() + 1);
      if (!(is_counted || kind_of(label) == CellKind::text) || !labels.insert(label).second) {
        return false;
      }
    }
    const auto ends_empty = [](const SampleRecord& row) { return row.cells.back().empty(); };
    return rows.size() > 1 && !std::ranges::all_of(rows, ends_empty);
  }

  [[nodiscard]] Header at(Index record) const {
    if (record + 1 < size() && record + 1 < first_row_) require_one_header(record);
    const std::vector<std::string>& names = records_[record].cells;
    Header header{.position = records_[record].position, .title_lines = record};
    if (std::ssize(names) == sample_.width + 1 && names[0] == "#") {
      header.kind = Header::Kind::names_after_hash;
    } else if (std::ssize(names) == sample_.width - 1 &&
               have_labels(records_.subspan(record + 1))) {
      header.kind = Header::Kind::names_after_row_labels;
    }
    return header;
  }

  void require_one_header(Index record) const {
    const auto [values, texts] = values_and_texts(record + 1);
    const bool is_as_wide = std::ssize(records_[record + 1].cells) == sample_.width;
    if (values > 0 || texts == 0 || typed_.size() < 2 || !is_as_wide) return;
    fail(
        "{0} line {1} holds names or units, as line {2} does: {3}. Remove it if it is a row of "
        "units, or pass --header {1} if it names the columns.",
        source_, line_of(record + 1), line_of(record), quoted_list(records_[record + 1].cells, 6));
  }

  const Sample& sample_;
  std::span<const SampleRecord> records_;
  const std::string& source_;
  MissingCells missing_;
  std::vector<std::pair<Index, CellKind>> typed_;  ///< The columns of numbers or dates.
  Index used_columns_ = 0;
  Index first_row_ = 0;  ///< The first full row, or size() if there is none.
};

}  // namespace

Header find_header(const Sample& sample, std::optional<Index> line,
                   std::span<const std::string> names, const std::string& source) {
  if (sample.records.empty()) {
    return {line == 0 ? Header::Kind::none : Header::Kind::names, sample.start};
  }
  const HeaderFinder finder(sample, source);
  if (!line) return finder.find(names);
  return *line == 0 ? finder.without_names() : finder.on_line(*line);
}

}  // namespace dubito
