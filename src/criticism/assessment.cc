#include "criticism/assessment.h"

#include <algorithm>
#include <cmath>

namespace dubito {

std::optional<double> find_score(const Scores& scores, std::string_view key) {
  const auto found = std::ranges::find(scores, key, &Score::key);
  if (found == scores.end() || std::isnan(found->value)) return std::nullopt;
  return found->value;
}

}  // namespace dubito
