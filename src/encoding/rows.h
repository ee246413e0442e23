#pragma once

#include <span>
#include <string>
#include <vector>

#include "encoding/arrays.h"
#include "encoding/cells.h"
#include "encoding/encoding.h"
#include "encoding/features.h"
#include "table/table.h"

namespace dubito {

struct EncodedRows {
  Tensor features{};  ///< [rows, features], or [rows, steps, features] padded with zeros.

  /// 1 for each row that is unlike those of training, as docs/real-tables.md defines it.
  std::vector<std::uint8_t> outside_training{};

  std::vector<double> cells{};  ///< What CellReader gave, if the encoder keeps that.
};

/// Turns rows into a network's input, finding the columns by name. It may be given one chunk of a
/// file after another, and remembers what they held that training did not.
class RowEncoder {
 public:
  /// `type` is float32 or float64. The encoding must outlive the encoder.
  RowEncoder(const Encoding& encoding, ElementType type, bool keeps_cells = false);

  EncodedRows encode(const Table& table, std::span<const Index> rows);

  /// The array must have a feature for each column, and no row more real steps than the encoding.
  EncodedRows encode(const FeatureArray& array, std::span<const Index> rows);

  /// A warning about the rows so far that lay outside the training data; empty if none did.
  [[nodiscard]] std::string warning() const;

 private:
  struct Cell;
  struct TableCells;
  struct ArrayCells;

  struct ColumnState {
    Index rows_outside = 0;
    Index last_outside = -1;  ///< Counting the rows that were encoded.
    std::string first_outside{};
  };

  /// Null for an optional one that is absent.
  [[nodiscard]] std::vector<const Column*> find_columns(const Table& table) const;

  // `Cells` gives the length of a row, and the value, text and place of a cell.

  template <class Real, class Cells>
  EncodedRows encode_as(const Cells& cells, std::span<const Index> rows);

  const Encoding& encoding_;
  ElementType type_;
  bool keeps_cells_;
  CellReader reader_;
  RowFeatures features_;
  std::vector<ColumnState> states_;
  ColumnState combinations_;  ///< The rows whose cells are each familiar, but not together.
  Index rows_ = 0;
  Index rows_outside_ = 0;
};

}  // namespace dubito
