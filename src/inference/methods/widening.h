#pragma once

#include <span>

#include "posterior/contents.h"

namespace dubito {

/// A plain network's scale is fitted to its training residuals, and so is too narrow for new rows.
/// This multiplies each scale of a Normal or Student-t outcome by the factor under which the given
/// rows, which the fit did not train on, are most likely.
void widen_to_fit(PosteriorContents& contents, const Data& data, std::span<const Index> rows);

}  // namespace dubito
