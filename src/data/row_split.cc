#include "data/row_split.h"

#include <algorithm>
#include <numeric>

#include "data/batches.h"

namespace dubito {

namespace {

RowSplit split_groups(std::span<const Index> groups, Index validation, bool resample, Key key) {
  const Index count = std::ranges::max(groups) + 1;
  std::vector<std::vector<Index>> members(count);
  for (Index row = 0; row < std::ssize(groups); ++row) members[groups[row]].push_back(row);
  const Index left_out =
      std::min((validation * count + std::ssize(groups) - 1) / std::ssize(groups), count / 2);
  const RowSplit whole = split_rows(count, left_out, resample, key);
  const auto rows_of = [&](const std::vector<Index>& chosen) {
    std::vector<Index> rows;
    for (const Index group : chosen)
      rows.insert(rows.end(), members[group].begin(), members[group].end());
    return rows;
  };
  return {rows_of(whole.training), rows_of(whole.validation)};
}

}  // namespace

RowSplit split_rows(Index rows, Index validation, bool resample, Key key,
                    std::span<const Index> groups) {
  if (!groups.empty() && (validation > 0 || resample))
    return split_groups(groups, validation, resample, key);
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
