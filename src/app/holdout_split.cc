#include "app/holdout_split.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/fail.h"
#include "core/key.h"
#include "core/text.h"

namespace dubito {

HoldoutSplit split_for_holdout(const std::vector<Index>& rows, const FitCommand& command) {
  if (!command.holdout) return {.training = rows};
  const Index all = std::ssize(rows);
  const Index count = std::llround(*command.holdout * static_cast<double>(all));
  if (count < 1 || all - count < 2) {
    fail("--holdout {} sets aside {} of {}, but must take at least 1 and leave at least 2.",
         *command.holdout, count, counted(all, "row"));
  }
  const Key key = Key(command.seed).with("holdout");
  std::vector<Index> order = every_row(all);
  std::nth_element(order.begin(), order.begin() + count, order.end(),
                   [&](Index a, Index b) { return key.with(a).bits() < key.with(b).bits(); });
  std::vector<bool> is_held(all);
  for (const Index position : std::span(order).first(count)) is_held[position] = true;
  HoldoutSplit parts;
  for (Index i = 0; i < all; ++i) (is_held[i] ? parts.held_out : parts.training).push_back(rows[i]);
  return parts;
}

std::vector<Index> every_row(Index rows) {
  std::vector<Index> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace dubito
