#include "app/novelty/link.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/lbfgs.h"
#include "data/image_damage.h"
#include "predictive/calibration.h"

namespace dubito {
namespace {

/// One prediction, of an image as it was or damaged.
struct LinkCase {
  double weight = 1;
  std::vector<double> excesses;
  std::vector<double> log_probabilities{};
  Index label = 0;
  double squared_error = 0;  ///< Of a regression: how far the damage moved its location.
};

struct LinkLoss {
  double value;
  double slope;  ///< By the doubt.
};

LinkLoss class_loss(const LinkCase& one, double log_temperature, std::vector<double>& tempered) {
  tempered = one.log_probabilities;
  temper(tempered, std::exp(log_temperature));
  double expected = 0;
  for (const double log_q : tempered) expected += std::exp(log_q) * log_q;
  return {-tempered[one.label], tempered[one.label] - expected};
}

/// Student's t of 4 degrees of freedom. A move of a fifth of the spread is no harm.
LinkLoss regression_loss(const LinkCase& one, double deviation) {
  const double variance = 0.04 + deviation * deviation;
  const double ratio = one.squared_error / (4 * variance);
  return {std::log(variance) / 2 + 2.5 * std::log1p(ratio),
          deviation / variance * (1 - 5 * ratio / (1 + ratio))};
}

/// The weights are the squares of all but the last coordinate, which is the common log temperature.
std::vector<double> best_weights(const std::vector<LinkCase>& cases, bool has_intercept) {
  const std::size_t count = cases.front().excesses.size();
  const auto evaluate = [&](std::vector<double> position) {
    algorithms::Iterate here{
        .position = std::move(position),
        .gradient = std::vector<double>(count + 1),
        .variances = std::vector(count + 1, 1 / static_cast<double>(cases.size()))};
    const std::vector<double>& roots = here.position;
    std::vector<double> tempered;
    for (const LinkCase& one : cases) {
      double doubt = roots.back();
      for (std::size_t k = 0; k < count; ++k) doubt += roots[k] * roots[k] * one.excesses[k];
      const auto [value, slope] = one.log_probabilities.empty()
                                      ? regression_loss(one, doubt)
                                      : class_loss(one, std::min(doubt, 30.0), tempered);
      here.height -= one.weight * value;
      for (std::size_t k = 0; k < count; ++k)
        here.gradient[k] -= one.weight * slope * 2 * roots[k] * one.excesses[k];
      if (has_intercept) here.gradient.back() -= one.weight * slope;
    }
    for (std::size_t k = 0; k < count; ++k) {  // Each weight's prior is the half of Normal(0, 1).
      here.height -= std::pow(roots[k], 4) / 2;
      here.gradient[k] -= 2 * std::pow(roots[k], 3);
    }
    return here;
  };
  std::vector<double> start(count + 1, 0.1);
  start.back() = 0;
  std::vector<double> weights = algorithms::lbfgs(evaluate, start, 80).end.position;
  weights.pop_back();
  for (double& weight : weights) weight *= weight;
  return weights;
}

}  // namespace

std::vector<double> learn_link(const ReferenceNetwork& network, const Value& excesses,
                               const Examples& rows, bool are_set_aside,
                               std::span<const double> spreads, Key key) {
  constexpr double clean_weight = 3;  // Against all the damaged rows together.
  constexpr Index at_once = 1'024;
  const bool classifies = network.encoding().classifies();
  const Points clean = network.predictions(rows);
  const Index damaged = std::min({network.rows_for(are_set_aside ? 6e10 : 3e11, rows.rows(), 8'000),
                                  16 * rows.rows(), 2'000'000 / clean.width});

  std::vector<LinkCase> cases;
  const auto add = [&](const Examples& shown, const Points& predicted, Index first, double weight) {
    const Points found = network.evaluate(excesses, shown);
    for (Index i = 0; i < shown.rows(); ++i) {
      const Index source = (first + i) % rows.rows();
      LinkCase one{weight, {found.row(i).begin(), found.row(i).end()}};
      if (classifies) {
        for (const double log_p : predicted.row(i))
          one.log_probabilities.push_back(std::max(log_p, -1e3));
        one.label = static_cast<Index>(rows.targets[source]);
      }
      for (Index k = 0; k < std::ssize(spreads); ++k) {
        one.squared_error +=
            std::pow((predicted.row(i)[k] - clean.row(source)[k]) / spreads[k], 2) /
            static_cast<double>(spreads.size());
      }
      const auto total = [](std::span<const double> x) { return std::reduce(x.begin(), x.end()); };
      if (std::isfinite(total(one.excesses) + total(one.log_probabilities) + one.squared_error))
        cases.push_back(std::move(one));
    }
  };
  add(rows, clean, 0,
      clean_weight * static_cast<double>(damaged) / static_cast<double>(rows.rows()));
  const PixelRange range = pixel_range({rows.inputs});
  for (Index first = 0; first < damaged; first += at_once) {
    std::vector<Index> sources(std::min(at_once, damaged - first));
    for (Index i = 0; i < std::ssize(sources); ++i) sources[i] = (first + i) % rows.rows();
    const Examples shown{.inputs =
                             damaged_images(rows.pick(sources).inputs, range, key.with(first))};
    add(shown, network.predictions(shown), first, 1);
  }
  if (cases.empty()) return std::vector<double>(excesses.shape()[0]);
  return best_weights(cases, classifies && are_set_aside);
}

}  // namespace dubito
