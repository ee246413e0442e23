#pragma once

#include "app/tables/dependence/units.h"
#include "app/tables/prepare.h"

namespace dubito {

/// Which of a table's rows are not independent.
struct RowDependence {
  std::vector<Index> originals{};  ///< For each row: the position of the one it copies, or its own.
  std::vector<Index> distinct{};   ///< The positions of those that copy none.
  std::optional<FoundUnits> units{};  ///< Of the distinct rows.
  bool fixes_target = false;          ///< The rows of a unit share their target.
};

RowDependence find_dependence(const Encoding& encoding, const TableRows& rows);

}  // namespace dubito
