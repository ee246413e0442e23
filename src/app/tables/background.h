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

/// Donors like the given rows of features, as [count, features]. A column's values are evenly
/// spaced quantiles, so that few donors stand for it well. Columns keep their rank correlations,
/// but no donor comes from any one row, so a model's file gives none away.
std::vector<double> donors_of(const Encoding& encoding, const Tensor& given, Index count);

/// As [count, features], of the model's background. For a model that has none, its numbers are
/// taken to be normal and its levels equally common.
std::vector<double> background_of(const PosteriorContents& contents, Index count);

}  // namespace dubito
