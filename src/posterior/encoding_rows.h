#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/cells.h"
#include "core/table.h"
#include "posterior/encoding.h"
#include "posterior/encoding_names.h"

namespace dubito {

struct EncodedRows {
  Tensor features{};  ///< [rows, features]

  /// 1 for each row that has a cell unlike any in training: a number beyond the range, a new
  /// category, or a gap in a column that had none.
  std::vector<std::uint8_t> outside_training{};
};

/// Turns rows into a network's input, finding the columns by name. It may be given one chunk of a
/// file after another, and remembers what they held that training did not.
class RowEncoder {
 public:
  /// `type` is float32 or float64. The encoding must outlive the encoder.
  RowEncoder(const Encoding& encoding, ElementType type);

  EncodedRows encode(const Table& table, std::span<const Index> rows);

  /// A warning about the rows so far that lay outside the training data; empty if none did.
  [[nodiscard]] std::string warning() const;

 private:
  struct ColumnState {
    NameIndex categories;
    Index rows_outside = 0;
    std::string first_outside{};
  };

  [[nodiscard]] std::vector<const Column*> find_columns(const Table& table) const;

  template <class Real>
  EncodedRows encode_as(const Table& table, std::span<const Index> rows);

  /// Fills the column's zeroed features, and says whether the cell is like those in training.
  template <class Real>
  bool encode_cell(std::size_t input, const Table& table, const Column& column, Index row,
                   Real* features) const;

  const Encoding& encoding_;
  ElementType type_;
  MissingCells missing_;
  std::vector<ColumnState> states_;
  Index rows_ = 0;
  Index rows_outside_ = 0;
};

}  // namespace dubito
