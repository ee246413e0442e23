#include "app/prediction_arrays.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "app/calibrating.h"
#include "posterior/blocks.h"
#include "posterior/conformal.h"

namespace dubito {
namespace {

template <class Row>
using Measure = std::pair<const char*, double Row::*>;

constexpr auto class_measures = std::to_array<Measure<ClassPrediction>>(
    {{"confidence", &ClassPrediction::confidence},
     {"entropy", &ClassPrediction::entropy},
     {"expected_entropy", &ClassPrediction::expected_entropy},
     {"mutual_information", &ClassPrediction::mutual_information},
     {"aleatoric", &ClassPrediction::aleatoric},
     {"epistemic", &ClassPrediction::epistemic}});

constexpr auto regression_measures = std::to_array<Measure<RegressionPrediction>>(
    {{"mean", &RegressionPrediction::mean},
     {"std", &RegressionPrediction::std},
     {"aleatoric_variance", &RegressionPrediction::aleatoric_variance},
     {"epistemic_variance", &RegressionPrediction::epistemic_variance},
     {"lower", &RegressionPrediction::lower},
     {"upper", &RegressionPrediction::upper}});

/// An array that grows by rows.
struct GrowingArray {
  Shape row_shape{};
  std::vector<double> values{};
};

using GrowingArrays = std::map<std::string, GrowingArray>;

GrowingArrays class_arrays(const Predictive& predictive, std::optional<double> level,
                           const Calibration* calibration) {
  ClassMixture mixture(predictive);
  GrowingArrays arrays{{"probabilities", {{mixture.classes()}}}};
  std::vector<double>& probabilities = arrays["probabilities"].values;
  for (Index i = 0; i < mixture.rows(); ++i) {
    mixture.select(i);
    const ClassPrediction row = mixture.summary();
    arrays["prediction"].values.push_back(static_cast<double>(row.prediction));
    for (const auto& [name, measure] : class_measures) arrays[name].values.push_back(row.*measure);
    probabilities.insert(probabilities.end(), row.probabilities.begin(), row.probabilities.end());
    if (!level || calibration == nullptr) continue;
    GrowingArray& sets = arrays["set"];
    sets.row_shape = {mixture.classes()};
    sets.values.resize(probabilities.size());
    for (const Index member : conformal_set(*calibration, mixture, *level)) {
      sets.values[i * mixture.classes() + member] = 1;
    }
  }
  return arrays;
}

std::vector<RegressionPrediction> means_of(const Predictive& predictive, Index target) {
  RegressionMixture mixture(select_target(predictive, target));
  std::vector<RegressionPrediction> rows(mixture.rows());
  for (Index i = 0; i < mixture.rows(); ++i)
    rows[i].mean = mixture.select(i) ? mixture.mean() : NAN;
  return rows;
}

GrowingArrays regression_arrays(const Predictive& predictive, std::optional<double> level,
                                const Calibration* calibration) {
  const Shape& shape = predictive.parameters.begin()->second.shape();
  const Shape row_shape(shape.begin() + 2, shape.end());
  const Index targets = element_count(row_shape);
  GrowingArrays arrays;
  for (Index k = 0; k < targets; ++k) {
    const std::vector<RegressionPrediction> rows =
        level ? summarise_target(predictive, k, *level, calibration) : means_of(predictive, k);
    for (const auto& [name, measure] : regression_measures) {
      if (!level && measure != &RegressionPrediction::mean) continue;
      GrowingArray& array = arrays[name];
      array.row_shape = row_shape;
      array.values.resize(rows.size() * targets);
      for (Index i = 0; i < std::ssize(rows); ++i) array.values[i * targets + k] = rows[i].*measure;
    }
  }
  return arrays;
}

void append_rows(GrowingArrays& all, const Predictive& predictive, std::optional<double> level,
                 const Calibration* calibration, int threads) {
  const auto arrays_of = predictive.family == "categorical" ? class_arrays : regression_arrays;
  const auto work = [&](const Predictive& block, Index /*first*/, Index /*count*/) {
    return arrays_of(block, level, calibration);
  };
  for (const GrowingArrays& block : map_blocks(predictive, threads, work)) {
    for (const auto& [name, part] : block) {
      GrowingArray& whole = all[name];
      whole.row_shape = part.row_shape;
      whole.values.insert(whole.values.end(), part.values.begin(), part.values.end());
    }
  }
}

Data finished(GrowingArrays&& arrays) {
  Data data;
  for (auto& [name, array] : arrays) {
    const Index rows = std::ssize(array.values) / element_count(array.row_shape);
    data[name] = Tensor(concatenated({rows}, array.row_shape), std::move(array.values));
  }
  return data;
}

}  // namespace

std::vector<RegressionPrediction> summarise_target(const Predictive& predictive, Index target,
                                                   double level, const Calibration* calibration) {
  std::vector<RegressionPrediction> rows =
      summarise_regression(select_target(predictive, target), level);
  if (calibration == nullptr) return rows;
  const std::vector<Interval> intervals =
      conformal_intervals(*calibration, predictive, level, target);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].lower = intervals[i].lower;
    rows[i].upper = intervals[i].upper;
  }
  return rows;
}

Data prediction_arrays(const Predictive& predictive, std::optional<double> level,
                       const Calibration* calibration, int threads) {
  if (level) require_level_flag(*level);
  GrowingArrays arrays;
  append_rows(arrays, predictive, level, calibration, threads);
  return finished(std::move(arrays));
}

Data prediction_arrays(const Predictor& predictor, const DataSource& source,
                       std::optional<double> level, const Console& console) {
  if (level) {
    require_level_flag(*level);
    for (const std::string& warning : conformal_warnings(predictor, *level)) console.warn(warning);
  }
  GrowingArrays arrays;
  predictor.chunks(source, /*with_targets=*/false, console)([&](const Examples& chunk) {
    append_rows(arrays, predictor.predict(chunk), level, predictor.calibration(),
                predictor.draws().threads);
    for (const std::uint8_t is_outside : chunk.outside_training) {
      arrays["outside_training"].values.push_back(is_outside);
    }
  });
  return finished(std::move(arrays));
}

}  // namespace dubito
