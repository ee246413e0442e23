#include "posterior/encoding_target.h"

#include <algorithm>
#include <cmath>
#include <map>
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
  if (names.size() == 1) {
    fail(
        "{} has only one column, {}, so there is nothing to predict from. Separate columns by "
        "commas, semicolons or tabs, and remove any title above the header.",
        table.source, in_quotes(names[0]));
  }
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

const Column& target_column(const Encoding& encoding, const Table& table) {
  const Column* column = table.find(encoding.target);
  if (column == nullptr) {
    fail("{} has no column {}, the target to score against.{}", table.source,
         in_quotes(encoding.target), suggestion(encoding.target, table.names()));
  }
  return *column;
}

}  // namespace

Encoding learn_target(const Table& table, const TargetOptions& options) {
  const MissingCells missing(options.missing);
  const Column& column = choose_column(table, options.column);
  const Task task = options.task ? *options.task : infer_task(table, column, missing);
  Encoding encoding{.missing = options.missing, .target = column.name()};
  if (task == Task::classification) {
    encoding.classes = classes_of(table, column, missing);
    require_learnable(table, column, encoding.classes);
  } else {
    require_learnable(table, column, distinct_numbers(table, column, missing, 1));
  }
  return encoding;
}

std::vector<Index> rows_with_target(const Encoding& encoding, const Table& table) {
  const MissingCells missing(encoding.missing);
  const Column& column = target_column(encoding, table);
  const bool holds_numbers =
      std::all_of(encoding.classes.begin(), encoding.classes.end(),
                  [](const std::string& name) { return parse_number(name).has_value(); });
  std::vector<Index> rows;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view cell = column[row];
    if (!(holds_numbers ? missing.among_numbers(cell) : missing.among_text(cell))) {
      rows.push_back(row);
    }
  }
  return rows;
}

std::vector<double> read_targets(const Encoding& encoding, const Table& table,
                                 std::span<const Index> rows) {
  const MissingCells missing(encoding.missing);
  const Column& column = target_column(encoding, table);
  const NameIndex classes(encoding.classes);
  std::vector<double> targets;
  targets.reserve(rows.size());
  for (const Index row : rows) {
    if (!encoding.classifies()) {
      targets.push_back(number_in(table, column, row, missing));
    } else if (const std::optional<Index> found = classes.find(column[row])) {
      targets.push_back(static_cast<double>(*found));
    } else {
      fail("{}: the class {} was not seen in training.{} The model knows {}.",
           table.place(column, row), in_quotes(column[row]),
           suggestion(column[row], encoding.classes), quoted_list(encoding.classes));
    }
  }
  return targets;
}

}  // namespace dubito
