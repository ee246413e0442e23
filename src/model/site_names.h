#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dubito/model.h"

namespace dubito {

using SiteNames = std::vector<std::string>;

/// In a pattern `*` stands for any text and `?` for one character, and `|` separates alternatives.
bool matches(std::string_view pattern, std::string_view name);

/// The sites that the data does not name, in the model's order.
SiteNames latent_names(const Model& model, const Data& data);

/// Those of them that match. Throws InputError if any of the pattern's alternatives matches none.
SiteNames latents_matching(const std::string& pattern, const Model& model, const Data& data);

}  // namespace dubito
