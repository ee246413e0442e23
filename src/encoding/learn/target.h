#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/words.h"
#include "encoding/encoding.h"
#include "table/table.h"

/// The columns to predict: choosing their task, and reading them.
namespace dubito {

inline constexpr Index most_classes = 20'000;

enum class Task { classification, regression };

inline WordTable<Task> words_of(Task /*any*/) {
  return {{"classification", Task::classification}, {"regression", Task::regression}};
}

struct TargetOptions {
  /// Each is a name, else a position from 1, else several of those between commas.
  std::vector<std::string> columns{};
  std::optional<Task> task{};  ///< By default, text or two values mean classification.
  std::vector<std::string> missing{};
  bool match_case = false;  ///< Keeps apart classes that differ only in case or spaces.
};

/// An encoding that so far has only its targets' names and classes, and the spellings of missing.
/// Classes are in the order of their values if all are numbers, and otherwise of the alphabet.
Encoding learn_target(const Table& table, const TargetOptions& options);

/// The same, for a table that holds the targets and nothing else.
Encoding learn_all_as_targets(const Table& table, std::optional<Task> task);

/// Several labels a row are numbers while the columns are learnt. This makes them classes.
void give_labels_classes(Encoding& encoding);

/// The rows in which no target is missing. Throws if the table lacks one of their columns.
std::vector<Index> rows_with_target(const Encoding& encoding, const Table& table);

/// For each of `rows`, the number of its class, or the target in its column's own units.
std::vector<double> read_target(const Encoding& encoding, const TargetEncoding& target,
                                const Table& table, std::span<const Index> rows);

/// That of every target, as [rows, targets].
std::vector<double> read_targets(const Encoding& encoding, const Table& table,
                                 std::span<const Index> rows);

struct InferredTask {
  Task task;
  std::string_view reason;
};

/// Labels in arrays often come as floats, so unlike in a table, a few whole numbers are classes.
InferredTask infer_array_task(const Table& y, bool has_integer_type);

}  // namespace dubito
