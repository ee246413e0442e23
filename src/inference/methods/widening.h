#pragma once

#include <vector>

#include "inference/recipe.h"
#include "posterior/contents.h"

namespace dubito {

/// A plain network's scale is fitted to its training residuals, and so is too narrow for new rows.
/// This multiplies each scale of a Normal, Student-t or mixture outcome by the factor under which
/// each chain's draws give the most likelihood to that chain's `left_out` rows.
void widen_to_fit(PosteriorContents& contents, const Data& data,
                  const std::vector<std::vector<Index>>& left_out, DrawOptions options = {});

/// Makes that the recipe's finish, if it leaves rows out.
void widen_at_end(Recipe& recipe, const Request& request);

}  // namespace dubito
