#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "readers/text/number_notation.h"
#include "readers/text/table_options.h"

namespace dubito {

/// What a column of a file should hold.
struct Expectation {
  enum class Kind {
    verbatim,  ///< It is left as it is.
    anything,  ///< Its cells decide.
    numbers,
    dates,
    times,
  };

  Kind kind = Kind::anything;

  /// For numbers: the range of those in training, which may tell 1.234 from 1234.
  std::optional<std::pair<double, double>> range{};
};

/// Rewrites a file's numbers, amounts and dates in the one notation that needs no convention, so
/// that nothing which follows depends on the file's country. Columns of numbers alone are packed.
///
/// A column's own cells settle its convention; failing that the options do, or the other columns.
/// What is still in doubt is refused. Once settled, it holds for the later rows of the file.
class PlainValues {
 public:
  PlainValues(const TableOptions& options, char separator, std::vector<Expectation> columns);

  /// Takes the whole table, or one part of it after another.
  void rewrite(Table& table);

  /// Packs the columns that the first rows of a long table leave in no doubt, to save memory while
  /// the rest is appended. `rewrite` must follow at the end.
  void pack_early(Table& table);

  /// Appends a row. A column is unpacked if its cell needs that.
  void append(Table& table, std::span<const std::string_view> cells) const;

  /// Says so if a decimal mark rests only on cells that may be lists, such as 1,2. Else empty.
  [[nodiscard]] std::string warning() const;

 private:
  struct ColumnState {
    Expectation expected;
    std::optional<DecimalMark> mark{};
    std::optional<DateOrder> order{};
  };

  /// The mark of each column, as far as its own cells tell.
  using Marks = std::vector<std::optional<DecimalMark>>;

  void append_cell(Column& column, std::optional<DecimalMark> mark, std::string_view cell) const;
  void rewrite_numbers(Table& table, Index position, std::optional<Marks>& marks);
  NumberEvidence evidence_of(const Column& column);  ///< Takes note of its decimal commas.
  Marks own_marks(const Table& table);
  [[nodiscard]] bool commas_may_be_lists() const;
  [[nodiscard]] std::optional<DecimalMark> mark_by_training(const Table& table,
                                                            Index position) const;
  [[nodiscard]] std::optional<DecimalMark> mark_from_context(const Table& table, Index position,
                                                             const Marks& marks) const;
  std::optional<DecimalMark> choose_mark(const Table& table, Index position,
                                         const NumberEvidence& evidence,
                                         std::optional<Marks>& marks);
  [[nodiscard]] bool holds_dates(const Table& table, Index position) const;
  void rewrite_dates(Table& table, const std::vector<Index>& positions);

  std::optional<DecimalMark> asked_mark_;
  std::optional<DateOrder> asked_order_;
  char separator_;
  MissingCells missing_;
  bool has_spellings_;  ///< Of missing cells, from the user.
  std::vector<ColumnState> states_;

  std::string first_comma_;  ///< A cell with a decimal comma, as a message names it.
  bool rules_out_lists_ = false;
  std::string thin_reading_;  ///< The first cell that was read by such commas alone.
};

}  // namespace dubito
