#pragma once

#include "app/datasets/training_set.h"
#include "app/tables/cell_values.h"

namespace dubito {

/// A table's training rows, and what the user said of them.
struct TableRows {
  CellValues cells;
  std::vector<double> targets;      ///< [rows, targets]
  const RowRoles* roles = nullptr;  ///< By the table's own row numbers.
};

struct PrepareOptions {
  ElementType type = ElementType::float32;
  bool is_imported = false;  ///< The network came with its inputs, so the features stay plain.
  bool match_case = false;
};

/// Completes an encoding of plain numbers and categories with all that its training rows show:
/// copies, units, many levels, cycles and what is novel. The set has no held-out rows.
TrainingSet prepare_table(Encoding encoding, TableRows rows, const PrepareOptions& options);

/// For each of `all_rows`, a number that it shares with its copies and the other rows of its unit.
std::vector<Index> related_rows(const Encoding& encoding, const TableRows& rows, Index all_rows);

}  // namespace dubito
