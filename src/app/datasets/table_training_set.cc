#include "app/datasets/table_training_set.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "app/datasets/column_flags.h"
#include "app/datasets/table_examples.h"
#include "app/describe.h"
#include "app/networks/network.h"
#include "app/tables/prepare.h"
#include "app/tables/text_scores.h"
#include "core/fail.h"
#include "core/text.h"
#include "encoding/learn/learn.h"
#include "encoding/learn/placeholders.h"
#include "encoding/rows.h"
#include "readers/text/amount_notation.h"
#include "readers/text/table_load.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

/// A table, and all that is known of it before its rows are split.
struct Source {
  std::shared_ptr<const Table> table{};
  SkippedLines skipped{};
  ColumnChoices choices{};
  std::vector<std::string> warnings{};
  std::shared_ptr<const RowRoles> roles{};
  Index rows_without_target = 0;
  std::string inherited_flags{};
  Index weightless_rows = 0;
};

ColumnChoices choices_of(const FitCommand& command, const std::vector<std::string>& names,
                         const std::string& source) {
  const TableOptions& options = command.data.table;
  std::vector<std::string_view> flags(names.size());
  const auto choose = [&](const std::vector<std::string>& chosen, std::string_view flag) {
    std::vector<Index> positions = choose_columns(names, chosen, flag, source);
    for (const Index position : positions) {
      if (!flags[position].empty()) {
        fail("{} and {} both name the column {}. Choose one.", flags[position], flag,
             in_quotes(names[position]));
      }
      if (names[position].empty() && flag != "--drop") {
        fail("{}: column {} has no name. Name it.", source, position + 1);
      }
      flags[position] = flag;
    }
    return positions;
  };
  ColumnChoices choices{.dropped = choose(options.dropped, "--drop"),
                        .numbers = choose(options.as_numbers, "--as-number"),
                        .categories = choose(options.as_categories, "--as-category"),
                        .match_case = options.match_case,
                        .by_position = imports_network(command),
                        .marks_gaps = command.data.cells != nullptr,
                        .learn_texts = imports_network(command) ? nullptr : learn_texts};
  if (names.size() > 1) choose(command.targets, "--target");
  return choices;
}

/// A target's name tells the header from a title or a row.
std::vector<std::string> expected_names(const FitCommand& command) {
  if (command.targets.empty()) return {};
  const std::string name = split(command.targets.front(), ',').front();
  return std::ranges::all_of(name, is_digit) ? std::vector<std::string>() : std::vector{name};
}

/// The command gains the flags of an earlier model.
Source read_source(FitCommand& command) {
  const DataSource& data = command.data;
  if (data.cells) {
    const std::vector<std::string> names = data.cells->names();
    std::string inherited = inherit_column_flags(command, names, data.cells->source);
    return {.table = with_plain_amounts(data.cells, data.table),
            .choices = choices_of(command, names, data.cells->source),
            .inherited_flags = std::move(inherited)};
  }
  TableReader reader(data.path, data.table, expected_names(command));
  std::string inherited = inherit_column_flags(command, reader.names(), reader.source());
  ColumnChoices choices = choices_of(command, reader.names(), reader.source());
  std::vector<Index> verbatim = choices.dropped;
  verbatim.insert(verbatim.end(), choices.categories.begin(), choices.categories.end());
  const ColumnRoles roles = resolve_roles(command.roles, reader.names(), reader.source());
  for (Index position = 0; position < reader.columns(); ++position) {
    const std::string& name = reader.names()[position];
    if (name.empty() || name == roles.group) verbatim.push_back(position);
    const auto holds_numbers = [&](const Role& role) {
      return role.column != &ColumnRoles::group && name == roles.*role.column;
    };
    if (!name.empty() && std::ranges::any_of(every_role, holds_numbers))
      std::erase(verbatim, position);
  }
  std::vector<std::string> warnings;
  auto table = std::make_shared<const Table>(load_table(
      reader, data.table, verbatim, [&](const std::string& text) { warnings.push_back(text); }));
  return {.table = std::move(table),
          .skipped = reader.skipped(),
          .choices = std::move(choices),
          .warnings = std::move(warnings),
          .inherited_flags = std::move(inherited)};
}

std::string_view why_inferred(const Encoding& encoding) {
  if (!encoding.classifies()) return "more than two different numbers";
  return encoding.classes.size() == 2 ? "two values" : "text";
}

/// One of the last rows of a packed column, if it holds the sum of those above and dwarfs them.
std::optional<Index> row_of_sum(const Column& column) {
  constexpr Index least_rows = 10;
  constexpr Index last_rows = 5;
  double sum = 0;
  double largest = 0;
  for (Index row = 0; row < column.size(); ++row) {
    const double number = column.numbers()[row];
    if (std::isnan(number)) continue;
    if (row >= std::max(least_rows, column.size() - last_rows) && std::abs(number) > 3 * largest &&
        std::abs(number - sum) < 1e-3 * std::abs(sum)) {
      return row;
    }
    sum += number;
    largest = std::max(largest, std::abs(number));
  }
  return std::nullopt;
}

/// A row of totals need not say that it is one.
void drop_sums(Source& source, std::vector<Index>& rows) {
  for (const Column& column : source.table->columns) {
    const std::optional<Index> row = column.is_packed() ? row_of_sum(column) : std::nullopt;
    if (!row || std::erase(rows, *row) == 0) continue;
    source.warnings.push_back(fmt::format(
        "{}: this is the sum of the cells above, so the row is passed over. If it holds no totals, "
        "move it up.",
        source.table->place(column, *row)));
  }
}

/// Only a regression has an exposure or censoring, even if its counts happen to be all 0 or 1.
std::optional<Task> task_of(const FitCommand& command) {
  const bool regresses = !command.roles.exposure.empty() || !command.roles.censored.empty();
  return !command.task && regresses ? Task::regression : command.task;
}

/// The target's encoding, whose spellings of a missing cell include the table's own placeholders.
Encoding target_of(const FitCommand& command, Source& source) {
  const auto learn = [&](std::vector<std::string> missing) {
    return learn_target(*source.table, {.columns = command.targets,
                                        .task = task_of(command),
                                        .missing = std::move(missing),
                                        .match_case = command.data.table.match_case});
  };
  std::vector<std::string> missing = command.data.table.missing;
  Encoding target = learn(missing);
  const std::vector<double> placeholders =
      clear_placeholders(*source.table, target, source.choices);
  for (const double value : placeholders) {
    missing.push_back(fmt::to_string(value));
    source.warnings.push_back(fmt::format(
        "{} stands far from the other numbers, so it is read as a missing cell. If it is a number, "
        "name its column with --as-number.",
        value));
  }
  return placeholders.empty() ? target : learn(std::move(missing));
}

void say_how_it_was_read(const Source& source, const LearnedEncoding& learned,
                         const FitCommand& command, const Console& console) {
  const Table& table = *source.table;
  const Encoding& encoding = learned.encoding;
  if (source.skipped.titles > 0) {
    console.remark(
        fmt::format("Passed over {} above the table.", counted(source.skipped.titles, "line")));
  }
  if (!source.inherited_flags.empty())
    console.remark(fmt::format("As for the earlier model:{}.", source.inherited_flags));
  if (!table.has_header) {
    console.remark(fmt::format("{} has no header, so its columns are named by their positions.",
                               table.source));
  }
  console.remark(fmt::format(
      "Read {} from {}, with these inputs:\n{}Task: {}.", counted(table.rows(), "row"),
      table.source, describe_columns(encoding, learned.left_out), describe_task(encoding)));
  if (!task_of(command) && encoding.targets.size() == 1) {
    console.remark(fmt::format("  Inferred because the target holds {}; --task overrides this.",
                               why_inferred(encoding)));
  }
  for (const std::string& warning : source.warnings) console.warn(warning);
  warn_of_totals(source.skipped, table.source, console);
  for (const std::string& warning : learned.warnings) console.warn(warning);
}

/// The plain encoding of some rows, with the roles of its columns.
LearnedEncoding learn_plain(const Source& source, const Encoding& target,
                            std::span<const Index> rows) {
  const ColumnRoles& roles = source.roles->columns;
  LearnedEncoding learned = learn_columns(target, *source.table, rows, source.choices);
  explain_roles(learned.left_out, roles);
  learned.encoding.time = roles.time;
  for (ColumnEncoding& column : learned.encoding.columns) {
    column.is_optional = column.name == roles.group && column.reads_categories();
    if (column.name == roles.exposure) column.kind = ColumnEncoding::Kind::exposure;
  }
  return learned;
}

/// Text is read once. Packed numbers stay where they are, to spare the memory.
TableRows rows_of(const Source& source, const Encoding& encoding, const std::vector<Index>& rows) {
  const Table& table = *source.table;
  const CellReader reader(encoding);
  const MissingCells missing(encoding.missing);
  const auto read = std::make_shared<std::vector<std::vector<double>>>(encoding.columns.size());
  std::vector<const double*> columns;
  for (Index k = 0; k < std::ssize(encoding.columns); ++k) {
    const ColumnEncoding& column = encoding.columns[k];
    const Column& cells = *table.find(column.name);
    const auto is_as_read = [&](Index row) { return !missing.has_number(cells.numbers()[row]); };
    if (cells.is_packed() && !column.reads_categories() && column.unit.empty() &&
        std::ranges::all_of(rows, is_as_read)) {
      columns.push_back(cells.numbers().data());
      continue;
    }
    std::vector<double>& values = (*read)[k];
    values.resize(table.rows());
    for (const Index row : rows) values[row] = reader.value(k, table, cells, row);
    columns.push_back(values.data());
  }
  return {{[columns, read](Index row, Index k) { return columns[k][row]; }, rows},
          read_targets(encoding, table, rows),
          source.roles.get()};
}

TrainingSet encode_table(const Source& source, const Encoding& target, const HoldoutSplit& split,
                         const FitCommand& command, const Console& console) {
  const Table& table = *source.table;
  const auto& [training_rows, held_rows] = split;
  LearnedEncoding learned = learn_plain(source, target, training_rows);
  Encoding& encoding = learned.encoding;
  encoding.flags = column_flags(command, table.names(), table.source);
  suit_network(encoding, command);

  const ElementType type = element_type_for(command);
  TrainingSet set = prepare_table(encoding, rows_of(source, encoding, training_rows),
                                  {type, imports_network(command), source.choices.match_case});
  give_labels_classes(set.encoding);
  encoding = set.encoding;
  if (!held_rows.empty()) {
    EncodedRows held = RowEncoder(encoding, type, /*keeps_cells=*/true).encode(table, held_rows);
    set.held_out = {.inputs = std::move(held.features),
                    .targets = read_targets(encoding, table, held_rows),
                    .cells = std::move(held.cells)};
  }

  say_how_it_was_read(source, learned, command, console);
  for (const std::string& remark : set.remarks) console.remark(remark);
  warn_of_skipped_rows(source.rows_without_target, encoding, console);
  if (source.weightless_rows > 0) {
    console.remark(
        fmt::format("Passed over {} of weight 0.", counted(source.weightless_rows, "row")));
  }
  return set;
}

}  // namespace

Dataset read_table_set(FitCommand command) {
  Source source = read_source(command);
  const Table& table = *source.table;
  const Encoding target = target_of(command, source);
  std::vector<Index> rows = rows_with_target(target, table);
  source.rows_without_target = table.rows() - std::ssize(rows);
  drop_sums(source, rows);
  source.roles = std::make_shared<const RowRoles>(read_roles(command, table, target, rows));
  source.weightless_rows = std::ssize(rows) - std::ssize(source.roles->rows);
  source.choices = with_roles(source.choices, source.roles->columns, table);
  const auto encode = [=](const HoldoutSplit& split, const Console& console) {
    return encode_table(source, target, split, command, console);
  };
  const auto groups = [=] {
    const std::vector<Index>& all = source.roles->rows;
    const Encoding encoding = learn_plain(source, target, all).encoding;
    return related_rows(encoding, rows_of(source, encoding, all), source.table->rows());
  };
  return with_roles({.all_rows = table.rows(), .encode = encode, .groups = once(groups)},
                    source.roles);
}

}  // namespace dubito
