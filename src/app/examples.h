#pragma once

#include <functional>
#include <vector>

#include "app/commands.h"
#include "posterior/encoding.h"

namespace dubito {

/// Rows ready for a network.
struct Examples {
  Tensor inputs{};
  std::vector<double> targets{};  ///< Class numbers, or values in the target's own units.
  std::vector<std::uint8_t> outside_training{};  ///< For each row of a table.

  [[nodiscard]] Index rows() const { return inputs.shape().front(); }
};

/// Moves the images into examples. With no `classes`, their labels are not read.
Examples to_examples(Images images, const std::vector<std::string>& classes);

struct ChunkOptions {
  bool with_targets = false;  ///< Rows that have none are then skipped.
  Index most_rows = 1;
  ElementType type = ElementType::float32;  ///< Of a table's features.
};

/// Reads new data as a model's training data was read, and passes on some rows at a time, in
/// order. A table streams through in constant memory.
void for_each_chunk(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                    const Console& console, const std::function<void(const Examples&)>& use);

/// Warns of the rows that had no target, if there were any.
void warn_of_skipped_rows(Index skipped, const Encoding& encoding, const Console& console);

}  // namespace dubito
