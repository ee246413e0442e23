#include "criticism/trial.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace dubito {
namespace {

constexpr double no_score = std::numeric_limits<double>::quiet_NaN();

double cosine(const std::vector<double>& a, const std::vector<double>& b) {
  const auto dot = [](const auto& u, const auto& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  const double lengths = std::sqrt(dot(a, a)) * std::sqrt(dot(b, b));
  return lengths > 0 ? std::clamp(dot(a, b) / lengths, -1.0, 1.0) : no_score;
}

/// Less the first and then the mean, so that a constant becomes exactly 0.
std::vector<double> centred(std::vector<double> values) {
  const double origin = values.front();
  for (double& value : values) value -= origin;
  const double mean = std::reduce(values.begin(), values.end()) / std::ssize(values);
  for (double& value : values) value -= mean;
  return values;
}

Association associate(std::span<const ShiftedScores> levels, const char* first,
                      const char* second) {
  std::vector<double> a;
  std::vector<double> b;
  for (const ShiftedScores& level : levels) {
    a.push_back(find_score(level.scores, first).value_or(no_score));
    b.push_back(find_score(level.scores, second).value_or(no_score));
  }
  return {levels.front().shift, first, second, cosine(centred(a), centred(b)), cosine(a, b)};
}

}  // namespace

std::vector<Association> associations(std::span<const ShiftedScores> shifted) {
  std::vector<Association> found;
  for (auto start = shifted.begin(); start != shifted.end();) {
    const auto end = std::find_if(start, shifted.end(), [&](const ShiftedScores& level) {
      return level.shift != start->shift;
    });
    const std::span levels(start, end);
    if (std::ranges::count(start->scores, "accuracy", &Score::key) > 0) {
      for (const char* measure : {"entropy", "epistemic", "mutual_information", "aleatoric"}) {
        found.push_back(associate(levels, measure, "accuracy"));
      }
      found.push_back(associate(levels, "ece", "entropy"));
    } else {
      for (const char* measure : {"std", "epistemic_variance", "aleatoric_variance"}) {
        found.push_back(associate(levels, measure, "rmse"));
      }
    }
    start = end;
  }
  return found;
}

}  // namespace dubito
