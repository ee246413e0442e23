#include "app/tables/responses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/tables/cell_values.h"
#include "core/key.h"
#include "ops/special_functions.h"
#include "predictive/likelihoods/target_shape.h"

namespace dubito {
namespace {

std::vector<double> normal_scores(const std::vector<double>& values) {
  const Levels levels = levels_of(values);
  std::vector<double> of_level;
  double below = 0;
  for (const Index count : levels.counts) {
    of_level.push_back(
        normal_quantile((below + static_cast<double>(count) / 2) / std::ssize(values)));
    below += static_cast<double>(count);
  }
  std::vector<double> scores;
  scores.reserve(values.size());
  for (const Index code : levels.codes) scores.push_back(of_level[code]);
  return scores;
}

void standardise(std::vector<double>& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
  for (double& value : values) value -= mean;
  const double sd = std::sqrt(
      std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / std::ssize(values));
  for (double& value : values) value /= sd > 0 ? sd : 1;
}

}  // namespace

Responses responses_of(const Encoding& encoding, std::span<const double> targets,
                       Index most_responses) {
  const Index width = std::ssize(encoding.targets);
  const Index classes = std::ssize(encoding.classes);
  const Index count = classes == 2 ? 1 : std::min(classes > 0 ? classes : width, most_responses);
  Responses responses(count, std::vector<double>(targets.size() / width));
  for (Index k = 0; k < count; ++k) {
    std::vector<double>& values = responses[k];
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (classes > most_responses) {
        values[i] =
            static_cast<double>(Key(k).with(static_cast<std::uint64_t>(targets[i])).bits() & 1U);
      } else {
        values[i] = classes == 0                           ? targets[i * width + k]
                    : targets[i] == static_cast<double>(k) ? 1
                                                           : 0;
      }
    }
    if (classes == 0 && (std::abs(skewness_of(values)) > 1 || excess_kurtosis_of(values) > 5))
      values = normal_scores(values);
    standardise(values);
  }
  return responses;
}

}  // namespace dubito
