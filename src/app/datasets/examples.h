#pragma once

#include <functional>
#include <span>
#include <vector>

#include "app/commands.h"
#include "encoding/encoding.h"
#include "posterior/fitted_rows.h"

namespace dubito {

/// Rows ready for a network.
struct Examples {
  Tensor inputs{};
  std::vector<double> targets{};  ///< [rows, targets]: class numbers, or values in their own units.
  std::vector<std::uint8_t> outside_training{};  ///< For each row, unless the rows are images.
  std::vector<double> lengths{};                 ///< For each row, if the rows are sequences.
  std::vector<Column> copied{};                  ///< What ChunkOptions::copied names, verbatim.
  std::vector<double> weights{};                 ///< For each row, if they were given. None is 0.
  std::vector<double> censored{};  ///< For each row, if given: 1 if its target is a lower bound.
  std::vector<double> cells{};     ///< [rows, columns] as CellReader gives them, if asked for.

  [[nodiscard]] Index rows() const { return inputs.shape().front(); }
  [[nodiscard]] Examples slice(Index first, Index count) const;
  [[nodiscard]] Examples pick(std::span<const Index> rows) const;
  [[nodiscard]] std::vector<double> column_cells(Index column) const;
  [[nodiscard]] Data graph_inputs(const Encoding& encoding) const;

  /// The targets, shaped as scores take them.
  [[nodiscard]] Tensor observed(const Encoding& encoding) const;

  /// A hash of the inputs and targets. Those of any parts add up to that of the whole.
  [[nodiscard]] std::uint64_t fingerprint() const;
  [[nodiscard]] std::uint64_t fingerprint(Index row) const;
};

/// The hash of one row, from the bytes of its input.
std::uint64_t row_fingerprint(std::span<const std::byte> input, std::span<const double> targets);

/// What a model keeps of the rows that it is fitted on. Every tie among them is put down to chance.
FittedRows fitted_rows_of(const Examples& examples);

/// The rows that are not among the fitted ones.
std::vector<Index> unfitted_rows(const Examples& examples, const FittedRows& fitted);

using UseChunk = std::function<void(const Examples&)>;

/// Rows that are passed on some at a time, in order. Standard input can be gone through only once.
using Chunks = std::function<void(const UseChunk&)>;

struct ChunkOptions {
  bool with_targets = false;  ///< Rows that have none, or weigh 0, are then skipped.
  Index most_rows = 1;
  ElementType type = ElementType::float32;  ///< Of encoded features.
  std::vector<std::string> copied{};        ///< Columns of a table to pass on, for every row.
  int threads = 0;                          ///< That decode pictures.
  bool with_cells = false;                  ///< Of a table.
};

/// Reads new data as a model's training data was read, and passes on some rows at a time, in
/// order. A table streams through in constant memory.
void for_each_chunk(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                    const Console& console, const UseChunk& use);

/// Warns of the rows that had no target, if there were any.
void warn_of_skipped_rows(Index skipped, const Encoding& encoding, const Console& console);

}  // namespace dubito
