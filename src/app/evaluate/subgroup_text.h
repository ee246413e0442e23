#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "criticism/assessment.h"

/// An assessment's tables by class, by tenth of the prediction and by threshold. A class that has
/// no name goes by its number.
namespace dubito {

std::string subgroup_text(const Assessment& assessment, const std::vector<std::string>& targets,
                          const std::vector<std::string>& classes);

void add_subgroups(nlohmann::ordered_json& json, const Assessment& assessment,
                   const std::vector<std::string>& targets,
                   const std::vector<std::string>& classes);

}  // namespace dubito
