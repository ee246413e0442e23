#pragma once

#include <span>
#include <vector>

#include "core/key.h"
#include "dubito/tensor.h"

namespace dubito {

/// The rows that one chain fits, and those that it judges itself on. No row is in both.
struct RowSplit {
  std::vector<Index> training;
  std::vector<Index> validation;
};

/// Sets `validation` rows aside at random. With `resample`, the training rows are instead `rows`
/// draws with replacement, and the validation rows up to that many of those never drawn.
/// Rows that share a number of `groups`, which count from 0, are set aside and drawn as one.
RowSplit split_rows(Index rows, Index validation, bool resample, Key key,
                    std::span<const Index> groups = {});

}  // namespace dubito
