#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/table.h"
#include "posterior/encoding.h"

/// The column to predict: choosing its task, and reading it.
namespace dubito {

enum class Task { classification, regression };

struct TargetOptions {
  std::string column{};        ///< A name, else a position from 1.
  std::optional<Task> task{};  ///< By default, text or two values mean classification.
  std::vector<std::string> missing{};
};

/// An encoding that so far has only its target's name and classes, and the spellings of missing.
/// Classes are in the order of their values if all are numbers, and otherwise of their bytes.
Encoding learn_target(const Table& table, const TargetOptions& options);

/// The rows whose target is not missing. Throws if the table lacks the column.
std::vector<Index> rows_with_target(const Encoding& encoding, const Table& table);

/// For each of `rows`, the number of its class, or its target in the column's own units.
std::vector<double> read_targets(const Encoding& encoding, const Table& table,
                                 std::span<const Index> rows);

}  // namespace dubito
