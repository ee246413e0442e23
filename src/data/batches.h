#pragma once

#include <span>
#include <vector>

#include "core/key.h"
#include "dubito/tensor.h"

namespace dubito {

/// Uniform on 0 to count - 1.
Index number_below(Index count, Key key);

/// Fills `out` with `items` in an order that the key decides.
void shuffle(std::span<const Index> items, Key key, std::span<Index> out);

/// The rows of each step's batch, from passes over the data that are each shuffled anew.
///
/// A pass is cut into batches that differ by at most one row. A short last batch would be scaled
/// up by N/n, and its noise with it.
class Batches {
 public:
  Batches(std::vector<Index> rows, Index most_rows, Key key);

  /// Depends on the key and the step alone. It lasts until the next call.
  std::span<const Index> at(Index step);

  static Index largest(Index rows, Index most_rows);

 private:
  Key key_;
  Index per_pass_;
  Index pass_ = -1;
  std::vector<Index> rows_;
  std::vector<Index> order_;
};

}  // namespace dubito
