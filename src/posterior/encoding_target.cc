#include "posterior/encoding_target.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "posterior/encoding_names.h"
#include "posterior/encoding_survey.h"

namespace dubito {
namespace {

const Column& choose_column(const Table& table, const std::string& choice) {
  const std::vector<std::string> names = table.names();
  const std::string name = as_utf8(trimmed(choice));
  if (name.empty()) {
    fail("say which column of {} to predict, with --target. Its columns are {}.", table.source,
         quoted_list(names));
  }
  if (const Column* column = table.find(name)) return *column;
  if (std::all_of(name.begin(), name.end(), is_digit)) {
    const double position = *parse_number(name);
    if (position < 1 || position > static_cast<double>(names.size())) {
      fail("--target is {}, but the columns of {} are numbered 1 to {}.", name, table.source,
           names.size());
    }
    const Column& column = table.columns[static_cast<std::size_t>(position) - 1];
    if (column.name().empty()) fail("{}: column {} has no name. Name it.", table.source, name);
    return column;
  }
  fail("{} has no column {}.{} Its columns are {}.", table.source, in_quotes(name),
       suggestion(name, names), quoted_list(names));
}

using Columns = std::vector<const Column*>;

Columns choose_columns(const Table& table, std::vector<std::string> choices) {
  const std::vector<std::string> names = table.names();
  if (names.size() == 1) {
    fail(
        "{} has only one column, {}, so there is nothing to predict from. Separate columns by "
        "commas, semicolons or tabs, and remove any title above the header.",
        table.source, in_quotes(names[0]));
  }
  if (choices.empty()) choices.emplace_back();
  Columns columns;
  for (const std::string& choice : choices) {
    const bool is_one_name = table.find(as_utf8(trimmed(choice))) != nullptr;
    for (const std::string& part : is_one_name ? std::vector{choice} : split(choice, ',')) {
      const Column* column = &choose_column(table, part);
      if (std::find(columns.begin(), columns.end(), column) != columns.end()) {
        fail("--target names the column {} twice.", in_quotes(column->name()));
      }
      columns.push_back(column);
    }
  }
  return columns;
}

/// The first spelling of each value, in order of value. It stops once there are more than `most`.
std::vector<std::string> distinct_numbers(const Table& table, const Column& column,
                                          const MissingCells& missing, Index most) {
  std::map<double, std::string_view> spellings;
  for (Index row = 0; row < table.rows() && std::ssize(spellings) <= most; ++row) {
    const double number = number_in(table, column, row, missing);
    if (!std::isnan(number)) spellings.try_emplace(number, column[row]);
  }
  std::vector<std::string> names;
  names.reserve(spellings.size());
  for (const auto& [number, spelling] : spellings) names.emplace_back(spelling);
  return names;
}

std::vector<std::string> classes_of(const Table& table, const Column& column,
                                    const MissingCells& missing) {
  std::set<std::string_view> names;
  bool has_text = false;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view cell = column[row];
    if (missing.among_text(cell)) continue;
    has_text = has_text || !(parse_number(cell) || missing.among_numbers(cell));
    if (std::ssize(names) <= most_categories) names.insert(cell);
  }
  if (!has_text) return distinct_numbers(table, column, missing, most_categories);
  return {names.begin(), names.end()};
}

Task infer_task(const Table& table, const Column& column, const MissingCells& missing) {
  const Content content = survey(table, column, missing);
  if (content == Content::dates) {
    fail("{}: the target {} holds dates or times. Write them as numbers, such as days.",
         table.source, in_quotes(column.name()));
  }
  if (content == Content::codes) {
    fail(
        "{}: the target {} mixes numbers and text: {}. Pass --task classification if these are "
        "classes, or --missing with the text that marks a missing cell.",
        table.source, in_quotes(column.name()), quoted_list(classes_of(table, column, missing)));
  }
  const bool is_quantity =
      content == Content::numbers && distinct_numbers(table, column, missing, 2).size() > 2;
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
  if (count > most_categories || (count > 20 && 2 * count > table.rows())) {
    fail(
        "{} has {}{} in {}, too many to be classes. Choose another column, or regression if it "
        "holds numbers.",
        target, count > most_categories ? "over " : "",
        counted(std::min(count, most_categories), "different value"), counted(table.rows(), "row"));
  }
}

/// Several targets can only be a regression, whatever values each has.
Task task_of_several(const Table& table, const Columns& columns, std::optional<Task> asked,
                     const MissingCells& missing) {
  if (asked == Task::classification) {
    fail("{}: there are {} targets, but classification takes one.", table.source, columns.size());
  }
  for (const Column* column : columns) {
    const Content content = survey(table, *column, missing);
    if (content == Content::numbers || content == Content::nothing) continue;
    fail("{}: the target {} holds text, but several targets must all be numbers. Fit it alone.",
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
  for (const Column* column : columns) {
    encoding.targets.push_back({column->name()});
    if (task == Task::classification) {
      encoding.classes = classes_of(table, *column, missing);
      require_learnable(table, *column, encoding.classes);
    } else {
      require_learnable(table, *column, distinct_numbers(table, *column, missing, 1));
    }
  }
  if (columns.size() > 1 && rows_with_target(encoding, table).size() < 2) {
    fail("{}: fewer than 2 rows have all of {}. Fit them one at a time.", table.source,
         quoted_list(encoding.target_names()));
  }
  return encoding;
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

Encoding learn_target(const Table& table, const TargetOptions& options) {
  return learn_from(table, choose_columns(table, options.columns), options);
}

Encoding learn_all_as_targets(const Table& table, Task task) {
  Columns columns;
  for (const Column& column : table.columns) columns.push_back(&column);
  return learn_from(table, columns, {.task = task});
}

std::vector<Index> rows_with_target(const Encoding& encoding, const Table& table) {
  const MissingCells missing(encoding.missing);
  const bool holds_numbers =
      std::all_of(encoding.classes.begin(), encoding.classes.end(),
                  [](const std::string& name) { return parse_number(name).has_value(); });
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (const TargetEncoding& target : encoding.targets) {
    const Column& column = target_column(target, table);
    std::erase_if(rows, [&](Index row) {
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
    if (!encoding.classifies()) {
      values.push_back(number_in(table, column, row, missing));
    } else if (const std::optional<Index> found = classes.find(column[row])) {
      values.push_back(static_cast<double>(*found));
    } else {
      fail("{}: the class {} was not seen in training.{} The model knows {}.",
           table.place(column, row), in_quotes(column[row]),
           suggestion(column[row], encoding.classes), quoted_list(encoding.classes));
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
