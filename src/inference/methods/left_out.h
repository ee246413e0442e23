#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "inference/recipe.h"
#include "posterior/contents.h"

/// The rows that a point fit stops early on, and never learns from.
namespace dubito {

inline Index left_out_count(double share, Index rows) {
  constexpr Index most_rows = 2'000;
  const auto wanted = static_cast<Index>(std::ceil(share * static_cast<double>(rows)));
  return std::min({wanted, most_rows, rows / 2});
}

/// Those of a fit by map, with one chain.
inline std::vector<Index> left_out_rows(const FitRecord& record, std::vector<Index> groups) {
  Recipe recipe;
  recipe.groups = std::move(groups);
  recipe.validation_rows = left_out_count(record.options.at("validation"), record.rows);
  return chain_rows(recipe, record.rows, chain_key({.seed = record.seed}, 0)).validation;
}

}  // namespace dubito
