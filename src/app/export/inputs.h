#pragma once

#include <optional>

#include "app/export/draw_loop.h"
#include "app/export/known_cells.h"

namespace dubito::exported {

struct EncodedInputs {
  GraphInputs variables;
  std::optional<Wire> lies_outside{};  ///< [rows] truth values, for a table or sequences.
};

/// Declares the file's inputs, and writes what turns them into those of the posterior's graph.
EncodedInputs write_inputs(Writer& writer, const PosteriorContents& posterior,
                           const KnownCells& known);

struct WrittenFeatures {
  Wire features;      ///< [rows, features]
  Wire lies_outside;  ///< [rows]
};

/// What RowFeatures makes of `values`, which are [rows, columns] as CellReader gives them.
WrittenFeatures write_features(const Encoding& encoding, const KnownCells& known,
                               const Wire& values);

}  // namespace dubito::exported
