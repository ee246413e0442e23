#include "app/predict/prediction_arrays.h"

#include "app/datasets/position_labels.h"
#include "app/evaluate/calibrating.h"
#include "app/explain/shapley.h"
#include "posterior/conformal.h"
#include "predictive/copula.h"
#include "predictive/row_blocks.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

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
    for (const auto& column : class_columns)
      arrays[column.name].values.push_back(row.*column.value);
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
  auto mixture = RegressionMixture::of_target(predictive, target);
  std::vector<RegressionPrediction> rows(mixture.rows());
  for (Index i = 0; i < mixture.rows(); ++i)
    rows[i].mean = mixture.select(i) ? mixture.mean() : NAN;
  return rows;
}

void add_joint_arrays(GrowingArrays& arrays, const Predictive& predictive, double level,
                      Index targets) {
  arrays["joint_lower"].row_shape = arrays["joint_upper"].row_shape = {targets};
  arrays["correlation"].row_shape = {targets, targets};
  for (const auto& [correlation, box] : joint_predictions(predictive, level)) {
    std::ranges::copy(correlation, std::back_inserter(arrays["correlation"].values));
    for (const auto [lower, upper] : box) {
      arrays["joint_lower"].values.push_back(lower);
      arrays["joint_upper"].values.push_back(upper);
    }
  }
}

GrowingArrays regression_arrays(const Predictive& predictive, std::optional<double> level,
                                const Calibration* calibration, const TailColumns& tails) {
  const Shape row_shape = site_shape(predictive).whole();
  const Index targets = element_count(row_shape);
  const std::vector<std::string> tail_names = tails.names();
  GrowingArrays arrays;
  for (Index k = 0; k < targets; ++k) {
    const std::vector<RegressionPrediction> rows =
        level ? summarise_target(predictive, k, *level, calibration) : means_of(predictive, k);
    const auto fill = [&](const std::string& name, const auto& value_of) {
      GrowingArray& array = arrays[name];
      array.row_shape = row_shape;
      array.values.resize(rows.size() * targets);
      for (Index i = 0; i < std::ssize(rows); ++i) array.values[i * targets + k] = value_of(i);
    };
    for (const auto& column : regression_columns) {
      if (!level && column.value != &RegressionPrediction::mean) continue;
      fill(column.name, [&](Index i) { return rows[i].*column.value; });
    }
    const std::vector<double> answers = tails.values(predictive, k);
    for (std::size_t j = 0; j < tail_names.size(); ++j) {
      fill(tail_names[j], [&](Index i) { return answers[i * tail_names.size() + j]; });
    }
  }
  if (level && !predictive.correlation.empty())
    add_joint_arrays(arrays, predictive, *level, targets);
  return arrays;
}

void append_rows(GrowingArrays& all, const Predictive& predictive, std::optional<double> level,
                 const Calibration* calibration, int threads, const TailColumns& tails) {
  const bool classifies = predicts_classes(predictive.family);
  tails.check(classifies);
  const auto work = [&](const Predictive& block, Index /*first*/, Index /*count*/) {
    return classifies ? class_arrays(block, level, calibration)
                      : regression_arrays(block, level, calibration, tails);
  };
  for (const double share : predictive.novelty) all["novelty"].values.push_back(share);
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
  std::vector<RegressionPrediction> rows = summarise_regression(predictive, level, target);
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
                       const Calibration* calibration, int threads, const TailColumns& tails) {
  if (level) require_level_flag(*level);
  GrowingArrays arrays;
  append_rows(arrays, predictive, level, calibration, threads, tails);
  return finished(std::move(arrays));
}

Data prediction_arrays(const Predictor& predictor, const DataSource& source,
                       std::optional<double> level, const Console& console,
                       const TailColumns& tails, bool explain) {
  if (level) {
    require_level_flag(*level);
    for (const std::string& warning : conformal_warnings(predictor, *level)) console.warn(warning);
  }
  GrowingArrays arrays;
  std::optional<Explainer> explainer;
  if (explain) explainer.emplace(predictor);
  predictor.chunks(source, /*with_targets=*/false, console)([&](const Examples& chunk) {
    const Predictive predictive = predictor.predict(chunk);
    append_rows(arrays, predictive, level, predictor.calibration(), predictor.draws().threads,
                tails);
    if (explainer) {
      const std::vector<std::string> names = explainer->names();
      for (const std::string& name : names)
        arrays[name].row_shape = predictor.encoding().target_shape();
      for (std::size_t i = 0; const double share : explainer->explain(chunk, predictive, console))
        arrays[names[i++ % names.size()]].values.push_back(share);
    }
    if (predictor.encoding().has_positions() && predictor.encoding().label_shape.size() == 1) {
      for (const bool is_real : real_positions(predictor.encoding(), chunk))
        arrays["padding"].values.push_back(is_real ? 0 : 1);
    }
    for (const std::uint8_t is_outside : chunk.outside_training) {
      std::vector<double>& flags = arrays["outside_training"].values;
      flags.resize(flags.size() + element_count(predictor.encoding().label_shape), is_outside);
    }
  });
  return finished(std::move(arrays));
}

}  // namespace dubito
