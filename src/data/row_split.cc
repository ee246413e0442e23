#include "data/row_split.h"

#include <numeric>

#include "data/batches.h"

namespace dubito {

RowSplit split_rows(Index rows, Index validation, bool resample, Key key) {
  std::vector<Index> all(rows);
  std::iota(all.begin(), all.end(), 0);
  if (validation == 0 && !resample) return {.training = all, .validation = {}};

  std::vector<Index> order(rows);
  shuffle(all, key.with("order"), order);
  if (!resample) {
    return {.training = {order.begin() + validation, order.end()},
            .validation = {order.begin(), order.begin() + validation}};
  }
  RowSplit split;
  std::vector<bool> drawn(rows);
  for (Index i = 0; i < rows; ++i) {
    split.training.push_back(number_below(rows, key.with(i)));
    drawn[split.training.back()] = true;
  }
  for (const Index row : order) {
    if (!drawn[row] && std::ssize(split.validation) < validation) split.validation.push_back(row);
  }
  return split;
}

}  // namespace dubito
