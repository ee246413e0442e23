#pragma once

#include <span>
#include <vector>

#include "posterior/contents.h"

/// Made-up rows that are like a table's own: donors for imputation, and what explanations start
/// from.
namespace dubito {

inline constexpr Index background_rows = 128;

/// The positions of each column's features. An exposure and a unit go with their columns.
std::vector<std::vector<Index>> features_by_column(const Encoding& encoding);

/// Hot-deck donors from the given rows of features, as [count, features]. They are rows at random,
/// so that columns which go together still do. Each column's values are then replaced, rank for
/// rank, by evenly spaced quantiles, so that few donors stand for it well and no real row is
/// stored.
std::vector<double> donors_of(const Encoding& encoding, const Tensor& given, Index count);

/// As [count, features], of the model's background. For a model that has none, its numbers are
/// taken to be normal and its levels equally common.
std::vector<double> background_of(const PosteriorContents& contents, Index count);

}  // namespace dubito
