#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/uncertainty.h"

/// The columns of a prediction, for the CSV, the arrays, the C runtime and the help alike. They are
/// a promise: add to their end, and never rename.
namespace dubito {

class RegressionMixture;

template <class Row>
struct OutputColumn {
  const char* name;
  double Row::*value;
  bool is_location = false;  ///< A value of the target, whose digits must resolve its spread.
};

/// They come after "prediction", and before the probability of each class.
inline constexpr auto class_columns = std::to_array<OutputColumn<ClassPrediction>>(
    {{"confidence", &ClassPrediction::confidence},
     {"entropy", &ClassPrediction::entropy},
     {"expected_entropy", &ClassPrediction::expected_entropy},
     {"mutual_information", &ClassPrediction::mutual_information},
     {"aleatoric", &ClassPrediction::aleatoric},
     {"epistemic", &ClassPrediction::epistemic}});

inline constexpr auto regression_columns = std::to_array<OutputColumn<RegressionPrediction>>(
    {{"mean", &RegressionPrediction::mean, true},
     {"std", &RegressionPrediction::std},
     {"aleatoric_variance", &RegressionPrediction::aleatoric_variance},
     {"epistemic_variance", &RegressionPrediction::epistemic_variance},
     {"lower", &RegressionPrediction::lower, true},
     {"upper", &RegressionPrediction::upper, true}});

template <class Row, std::size_t count>
std::vector<std::string> column_names(const std::array<OutputColumn<Row>, count>& columns) {
  std::vector<std::string> names;
  names.reserve(count);
  for (const OutputColumn<Row>& column : columns) names.emplace_back(column.name);
  return names;
}

/// The names once for each target in turn, as "mean_width" if there are several.
std::vector<std::string> for_each_target(std::span<const std::string> names,
                                         std::span<const std::string> targets);

/// Questions about the distribution of one target.
struct Tails {
  std::span<const double> probabilities{};  ///< Of quantiles.
  std::span<const double> thresholds{};     ///< Each an x, for P(y > x).

  [[nodiscard]] Index size() const { return std::ssize(probabilities) + std::ssize(thresholds); }

  /// Throws InputError unless they can be answered. `name` is that of the probabilities.
  void check(bool classifies, const char* name) const;

  /// Writes the quantiles and then the probabilities; NaN for a row that has no distribution.
  void answer(const RegressionMixture* row, double* out) const;
};

/// The columns that a user adds to a regression's, as "q0.1" and "p_above".
struct TailColumns {
  std::vector<double> quantiles{};
  std::optional<double> above{};

  [[nodiscard]] Tails tails() const;
  [[nodiscard]] std::vector<std::string> names() const;
  void check(bool classifies) const;

  /// Of one target, as [rows, names].
  [[nodiscard]] std::vector<double> values(const Predictive& predictive, Index target) const;
};

}  // namespace dubito
