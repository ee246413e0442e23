#pragma once

#include "posterior/contents.h"

namespace dubito {

/// Rewrites a fitted table's outcome so that what the model does not know sets its draws apart.
/// Each draw imputes an unknown cell or unit differently, and takes its own path beyond the
/// training range. An ordinary row's prediction stays as it is.
///
/// `training` is the fitted features, and `observed` is as `extrapolate` takes it.
/// `novel_doubt` is what add_novelty returned, and the larger of the two doubts is used.
void allow_for_unknowns(PosteriorContents& contents, const Tensor& training,
                        std::span<const double> observed, const std::optional<Value>& novel_doubt,
                        int threads);

}  // namespace dubito
