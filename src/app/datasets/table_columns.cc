#include "app/datasets/table_columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "encoding/layout.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

using Names = std::vector<std::string>;

bool was_fitted_without_names(const Encoding& encoding) {
  const Names names = training_columns(encoding);
  for (Index position = 0; position < std::ssize(names); ++position) {
    if (names[position] != name_by_position(position)) return false;
  }
  return true;
}

Names respelled(Names names, const Encoding& encoding) {
  const Names wanted = inputs_and_targets(encoding);
  std::set<std::string> known(wanted.begin(), wanted.end());
  known.insert(encoding.layout.begin(), encoding.layout.end());
  const std::set<std::string> present(names.begin(), names.end());
  std::multimap<std::string, std::string*> spare;
  for (std::string& name : names) {
    if (!known.contains(name)) spare.emplace(folded(name), &name);
  }
  std::map<std::string, Names> absent;
  for (const std::string& name : known) {
    if (!present.contains(name)) absent[folded(name)].push_back(name);
  }
  for (const auto& [key, candidates] : absent) {
    if (candidates.size() == 1 && spare.count(key) == 1) *spare.find(key)->second = candidates[0];
  }
  return names;
}

/// The columns of training, or those but the targets, or the inputs alone: whichever are as many.
Names names_by_order(const TableReader& reader, const Encoding& encoding) {
  const Names all = training_columns(encoding);
  Names but_targets = all;
  for (const TargetEncoding& target : encoding.targets) std::erase(but_targets, target.name);

  // The last columns may be empty because their cells are missing, or because they are spare.
  const auto unnamed = std::ranges::find_if_not(reader.names().rbegin(), reader.names().rend(),
                                                &std::string::empty) -
                       reader.names().rbegin();
  std::optional<Names> found;
  for (const Names& names : {all, but_targets, input_names(encoding)}) {
    if (std::ssize(names) > reader.columns() || std::ssize(names) < reader.columns() - unnamed)
      continue;
    if (found && !std::equal(names.begin(), names.end(), found->begin())) {
      fail(
          "{} has no header, and its last column is empty, so its columns cannot be told apart. "
          "Add a first line that names them.",
          reader.source());
    }
    if (!found) found = names;
  }
  if (!found) {
    fail(
        "{} has {} and none of the model's names. Add a first line that names them, or give the {} "
        "of training in order, with or without the target: {}.",
        reader.source(), counted(reader.columns() - unnamed, "column"), all.size(),
        quoted_list(all));
  }
  found->resize(reader.columns());
  return *found;
}

/// A row of text alone looks like a header, unless the model knows its cells.
void require_true_header(const TableReader& reader, const Names& names, const Encoding& encoding) {
  for (const ColumnEncoding& column : encoding.columns) {
    const auto name = std::ranges::find(names, column.name);
    if (name == names.end()) continue;
    const std::string& cell = reader.names()[name - names.begin()];
    if (NameIndex(column.categories).find(cell)) {
      fail("{} starts with {}, which is a value and no name. Pass --header 0 if it has no header.",
           reader.source(), in_quotes(cell));
    }
  }
}

Expectation expectation_of(const ColumnEncoding& column) {
  using Kind = Expectation::Kind;
  if (!column.is_quantity()) return {Kind::verbatim};
  if (column.format == NumberFormat::date) return {Kind::dates};
  if (column.format == NumberFormat::time) return {Kind::times};
  return {Kind::numbers, std::pair(column.lowest, column.highest)};
}

}  // namespace

Names matched_names(const TableReader& reader, const Encoding& encoding, const Console& console) {
  const bool had_names = !was_fitted_without_names(encoding);
  if (reader.has_header()) {
    Names names = respelled(reader.names(), encoding);
    const auto is_there = [&](const std::string& name) {
      return std::ranges::count(names, name) > 0;
    };
    if (had_names || std::ranges::any_of(training_columns(encoding), is_there)) return names;
  }
  Names names = names_by_order(reader, encoding);
  if (reader.has_header()) {
    require_true_header(reader, names, encoding);
    console.warn(fmt::format(
        "the model was fitted without a header, so the columns of {} are matched by position.",
        reader.source()));
  } else if (had_names) {
    console.warn(fmt::format("{} has no header, so its columns are taken to be {}.",
                             reader.source(), quoted_list(names)));
  }
  return names;
}

std::vector<Expectation> expectations(const Names& names, const Encoding& encoding,
                                      bool with_targets) {
  std::map<std::string_view, Expectation> wanted;
  for (const ColumnEncoding& column : encoding.columns)
    wanted[column.name] = expectation_of(column);
  for (const TargetEncoding& target : encoding.targets) {
    if (with_targets && !encoding.classifies()) wanted[target.name] = {Expectation::Kind::numbers};
  }
  std::vector<Expectation> all;
  for (const std::string& name : names) {
    const auto found = wanted.find(name);
    all.push_back(found == wanted.end() ? Expectation{Expectation::Kind::verbatim} : found->second);
  }
  return all;
}

}  // namespace dubito
