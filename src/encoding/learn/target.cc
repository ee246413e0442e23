#include "encoding/learn/target.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "encoding/learn/survey.h"
#include "encoding/names.h"
#include "table/amount_columns.h"
#include "table/amounts.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

using Columns = std::vector<const Column*>;

Columns target_columns(const Table& table, const std::vector<std::string>& choices) {
  const std::vector<std::string> names = table.names();
  if (names.size() == 1) {
    fail(
        "{} has only one column, {}, so there is nothing to predict from. If it has more, say what "
        "separates them with --separator.",
        table.source, in_quotes(names[0]));
  }
  if (choices.empty() || trimmed(choices.front()).empty()) {
    fail("say which column of {} to predict, with --target. Its columns are {}.", table.source,
         quoted_list(names));
  }
  Columns columns;
  for (const Index position : choose_columns(names, choices, "--target", table.source)) {
    if (names[position].empty())
      fail("{}: column {} has no name. Name it.", table.source, position + 1);
    columns.push_back(&table.columns[position]);
  }
  return columns;
}

std::vector<Index> all_rows_of(const Table& table) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The first spelling of each value, in order of value. It stops once there are more than `most`.
std::vector<std::string> distinct_numbers(const Table& table, const Column& column,
                                          const MissingCells& missing, Index most,
                                          std::string_view unit = {}) {
  std::map<double, Index> first_rows;
  for (Index row = 0; row < table.rows() && std::ssize(first_rows) <= most; ++row) {
    const double number = number_in(table, column, row, missing, NumberFormat::plain, unit);
    if (!std::isnan(number)) first_rows.try_emplace(number, row);
  }
  std::vector<std::string> names;
  names.reserve(first_rows.size());
  for (const auto& [number, row] : first_rows) names.push_back(column.spelling(row));
  return names;
}

std::vector<std::string> classes_of(const Table& table, const Column& column,
                                    const MissingCells& missing, bool match_case) {
  const Spellings spellings =
      column.is_packed() ? Spellings() : spellings_in(column, all_rows_of(table), missing);
  Spellings values = spellings;
  std::erase_if(values, [&](const auto& entry) { return missing.among_numbers(entry.first); });
  const bool has_text =
      std::ranges::any_of(values, [](const auto& entry) { return !parse_number(entry.first); });
  return has_text
             ? distinct_names(are_truths(values) && !match_case ? values : spellings, match_case)
                   .names
             : distinct_numbers(table, column, missing, most_classes);
}

std::string unit_if_any(const Table& table, const Column& column, const MissingCells& missing) {
  return holds_amounts(column, missing) ? unit_of(table, column, missing) : "";
}

Task infer_task(const Table& table, const Column& column, const MissingCells& missing) {
  const Content content = survey(table, column, missing);
  if (content == Content::dates || content == Content::times || content == Content::unread_dates) {
    fail("{}: the target {} holds dates or times. Write them as numbers, such as days.",
         table.source, in_quotes(column.name()));
  }
  if (content == Content::codes) {
    fail(
        "{}: the target {} mixes numbers and text: {}. Pass --task classification if these are "
        "classes, or --missing with the text that marks a missing cell.",
        table.source, in_quotes(column.name()),
        quoted_list(classes_of(table, column, missing, false)));
  }
  const bool is_quantity =
      (content == Content::numbers || content == Content::amounts) &&
      distinct_numbers(table, column, missing, 2, unit_if_any(table, column, missing)).size() > 2;
  return is_quantity ? Task::regression : Task::classification;
}

void require_learnable(const Table& table, const Column& column,
                       const std::vector<std::string>& values) {
  const std::string target =
      fmt::format("{}: the target {}", table.source, in_quotes(column.name()));
  const Index count = std::ssize(values);
  if (count == 0) fail("{} is missing in every row.", target);
  if (count == 1) {
    fail("{} is {} in every row, so there is nothing to learn.", target, in_quotes(values[0]));
  }
  if (count > most_classes || (count > 20 && 2 * count > table.rows())) {
    fail(
        "{} has {}{} in {}, too many to be classes. Choose another column, or regression if it "
        "holds numbers.",
        target, count > most_classes ? "over " : "",
        counted(std::min(count, most_classes), "different value"), counted(table.rows(), "row"));
  }
}

/// The first cell that is neither yes nor no, as its column and row.
std::optional<std::pair<const Column*, Index>> first_non_label(const Columns& columns,
                                                               const MissingCells& missing) {
  for (const Column* column : columns) {
    for (Index row = 0; row < column->size(); ++row) {
      const std::string cell = column->spelling(row);
      const std::optional<double> value = parse_value(cell, NumberFormat::truth);
      if (value != 0 && value != 1 && !missing.among_numbers(cell)) return std::pair(column, row);
    }
  }
  return std::nullopt;
}

/// People often tick the labels that apply, and leave the others blank.
void require_no_blank_for_no(const Table& table, const Column& column,
                             const MissingCells& missing) {
  bool has_gaps = false;
  for (Index row = 0; row < column.size(); ++row) {
    const double value = number_in(table, column, row, missing, NumberFormat::truth);
    if (value == 0) return;
    has_gaps = has_gaps || std::isnan(value);
  }
  if (has_gaps) {
    fail("{}: the label {} has blanks and is never 0. A blank is unknown, so write 0 for no.",
         table.source, in_quotes(column.name()));
  }
}

/// Several targets are labels if each is yes or no, and else a regression.
Task task_of_several(const Table& table, const Columns& columns, std::optional<Task> asked,
                     const MissingCells& missing) {
  const auto other = first_non_label(columns, missing);
  if (!other && asked != Task::regression) {
    for (const Column* column : columns) require_no_blank_for_no(table, *column, missing);
    return Task::classification;
  }
  if (asked == Task::classification) {
    fail("{}: there are {} targets, so each must be yes or no, or 1 or 0, but this is {}.",
         table.place(*other->first, other->second), columns.size(),
         in_quotes(other->first->spelling(other->second)));
  }
  for (const Column* column : columns) {
    const Content content = survey(table, *column, missing);
    if (content == Content::numbers || content == Content::amounts || content == Content::nothing)
      continue;
    fail(
        "{}: the target {} holds text, but several targets must all be numbers, or all yes and no. "
        "Fit it alone.",
        table.source, in_quotes(column->name()));
  }
  return Task::regression;
}

Encoding learn_from(const Table& table, const Columns& columns, const TargetOptions& options) {
  const MissingCells missing(options.missing);
  std::optional<Task> task = options.task;
  if (columns.size() > 1) task = task_of_several(table, columns, task, missing);
  if (!task) task = infer_task(table, *columns.front(), missing);
  Encoding encoding{.missing = options.missing};
  // Labels get their classes last, so that until then they are read as the numbers 0 and 1.
  if (columns.size() > 1 && task == Task::classification)
    encoding.label_shape = {std::ssize(columns)};
  for (const Column* column : columns) {
    encoding.targets.push_back({column->name()});
    if (encoding.has_many_classes()) continue;
    if (task == Task::classification) {
      encoding.classes = classes_of(table, *column, missing, options.match_case);
      require_learnable(table, *column, encoding.classes);
    } else {
      const std::string unit = unit_if_any(table, *column, missing);
      require_learnable(table, *column, distinct_numbers(table, *column, missing, 1, unit));
      encoding.targets.back().unit = unit;
    }
  }
  if (columns.size() > 1 && rows_with_target(encoding, table).size() < 2) {
    fail("{}: fewer than 2 rows have all of {}. Fit them one at a time.", table.source,
         quoted_list(encoding.target_names()));
  }
  return encoding;
}

/// Classes that are amounts were named with plain digits.
std::optional<Index> class_in(const Column& column, Index row, const NameIndex& classes) {
  if (column.is_packed()) return classes.find(column.numbers()[row]);
  std::optional<Index> found = classes.find(column[row]);
  for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
    if (!found) found = classes.find(with_plain_digits(column[row], mark));
  }
  return found;
}

const Column& target_column(const TargetEncoding& target, const Table& table) {
  const Column* column = table.find(target.name);
  if (column == nullptr) {
    fail("{} has no column {}, the target to score against.{}", table.source,
         in_quotes(target.name), suggestion(target.name, table.names()));
  }
  return *column;
}

}  // namespace

InferredTask infer_array_task(const Table& y, bool has_integer_type) {
  if (y.columns.size() > 1) return {Task::regression, "several targets"};
  const Column& column = y.columns.front();
  const MissingCells missing;
  std::set<double> values;
  for (Index row = 0; row < column.size() && std::ssize(values) <= most_classes; ++row) {
    if (missing.among_text(column[row])) continue;
    const std::optional<double> number = parse_number(column[row]);
    if (!number) return {Task::classification, "text"};
    values.insert(*number);
  }
  const Index count = std::ssize(values);
  if (count <= 2) return {Task::classification, "two values"};
  if (!std::ranges::all_of(values, [](double value) { return value == std::floor(value); })) {
    return {Task::regression, "fractions"};
  }
  constexpr Index few = 20;
  if (count <= few) return {Task::classification, "a few whole numbers"};
  // Thousands of values are more often prices than labels, unless they leave no gaps.
  constexpr Index many = 1000;
  const double first = *values.begin();
  const bool are_numbered =
      (first == 0 || first == 1) && *values.rbegin() - first + 1 == static_cast<double>(count);
  return has_integer_type &&
                 count <= std::min(are_numbered ? most_classes : many, column.size() / 10)
             ? InferredTask{Task::classification, "integers that repeat"}
             : InferredTask{Task::regression, "many different numbers"};
}

Encoding learn_target(const Table& table, const TargetOptions& options) {
  return learn_from(table, target_columns(table, options.columns), options);
}

void give_labels_classes(Encoding& encoding) {
  if (!encoding.has_labels()) return;
  encoding.classes = {"0", "1"};
  for (TargetEncoding& target : encoding.targets) target = {target.name};
}

Encoding learn_all_as_targets(const Table& table, std::optional<Task> task) {
  Columns columns;
  for (const Column& column : table.columns) columns.push_back(&column);
  return learn_from(table, columns, {.task = task, .match_case = true});
}

std::vector<Index> rows_with_target(const Encoding& encoding, const Table& table) {
  const MissingCells missing(encoding.missing);
  const bool holds_numbers =
      std::all_of(encoding.classes.begin(), encoding.classes.end(),
                  [](const std::string& name) { return parse_number(name) || parse_truth(name); });
  std::vector<Index> rows = all_rows_of(table);
  for (const TargetEncoding& target : encoding.targets) {
    const Column& column = target_column(target, table);
    std::erase_if(rows, [&](Index row) {
      if (column.is_packed() || !target.unit.empty()) {
        return std::isnan(number_in(table, column, row, missing, NumberFormat::plain, target.unit));
      }
      return holds_numbers ? missing.among_numbers(column[row]) : missing.among_text(column[row]);
    });
  }
  return rows;
}

std::vector<double> read_target(const Encoding& encoding, const TargetEncoding& target,
                                const Table& table, std::span<const Index> rows) {
  const MissingCells missing(encoding.missing);
  const Column& column = target_column(target, table);
  const NameIndex classes(encoding.classes);
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Index row : rows) {
    if (encoding.has_many_classes()) {
      values.push_back(number_in(table, column, row, missing, NumberFormat::truth));
      if (values.back() != 0 && values.back() != 1)
        fail("{}: a label must be 1 or 0, but this is {}.", table.place(column, row),
             values.back());
    } else if (!encoding.classifies()) {
      values.push_back(number_in(table, column, row, missing, NumberFormat::plain, target.unit));
    } else if (const std::optional<Index> found = class_in(column, row, classes)) {
      values.push_back(static_cast<double>(*found));
    } else {
      fail("{}: the class {} was not seen in training.{} The model knows {}.",
           table.place(column, row), in_quotes(column.spelling(row)),
           suggestion(column.spelling(row), encoding.classes), quoted_list(encoding.classes));
    }
  }
  return values;
}

std::vector<double> read_targets(const Encoding& encoding, const Table& table,
                                 std::span<const Index> rows) {
  const std::size_t count = encoding.targets.size();
  std::vector<double> all(rows.size() * count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::vector<double> values = read_target(encoding, encoding.targets[k], table, rows);
    for (std::size_t i = 0; i < values.size(); ++i) all[i * count + k] = values[i];
  }
  return all;
}

}  // namespace dubito
