#pragma once

#include <string>

#include "dubito/posterior.h"

/// What the info command prints.
namespace dubito {

std::string info_text(const Posterior& posterior);
std::string info_json(const Posterior& posterior);

}  // namespace dubito
