#include "algorithms/density_filter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

std::vector<double> filter_normals(Key key, Index count) {
  std::vector<double> numbers(count);
  kernels::table<double>().normal(key, numbers.data(), count);
  return numbers;
}

/// Some units come out surely on, some surely off, and the rest in doubt.
Marginals doubtful_weights(std::span<const LayerSize> sizes) {
  Marginals weights;
  for (const LayerSize& size : sizes) {
    for (Index i = 0; i < size.lines() * size.outputs; ++i)
      weights.variances.push_back(size.outputs > 2 && i % size.outputs < 2 ? 1e-4 : 0.3);
  }
  weights.means = filter_normals(Key(1), std::ssize(weights.variances));
  return weights;
}

constexpr std::array filtered_input{0.7, -1.2, 0.4};

TEST(MomentNetwork, MatchesMonteCarloWithOneHiddenLayer) {
  constexpr std::array<LayerSize, 2> sizes{{{3, 7, true}, {7, 2, true}}};
  constexpr Index draws = 40'000;
  const Marginals q = doubtful_weights(sizes);
  MomentNetwork network(sizes);
  const Marginals& exact =
      network.forward(q.means.data(), q.variances.data(), filtered_input.data());

  Marginals sampled(2);
  for (Index draw = 0; draw < draws; ++draw) {
    std::vector<double> w = filter_normals(Key(2).with(draw), std::ssize(q.means));
    for (std::size_t i = 0; i < w.size(); ++i) w[i] = q.means[i] + std::sqrt(q.variances[i]) * w[i];
    for (Index k = 0; k < 2; ++k) {
      double output = w[28 + 14 + k];
      for (Index j = 0; j < 7; ++j) {
        double unit = w[21 + j];
        for (Index i = 0; i < 3; ++i) unit += filtered_input[i] * w[7 * i + j];
        output += std::max(unit, 0.0) * w[28 + 2 * j + k];
      }
      sampled.means[k] += output / draws;
      sampled.variances[k] += std::pow(output - exact.means[k], 2) / draws;
    }
  }
  for (Index k = 0; k < 2; ++k) {
    EXPECT_NEAR(sampled.means[k], exact.means[k], 4 * std::sqrt(exact.variances[k] / draws));
    EXPECT_NEAR(sampled.variances[k] / exact.variances[k], 1, 0.035);
  }
}

TEST(MomentNetwork, HasTheGradientOfItsForwardPass) {
  constexpr std::array<LayerSize, 3> sizes{{{3, 7, true}, {7, 5, false}, {5, 2, true}}};
  Marginals q = doubtful_weights(sizes);
  Marginals slopes;
  slopes.means = {0.5, -1};
  slopes.variances = {2, 0.3};
  MomentNetwork network(sizes);
  const auto height = [&] {
    const Marginals& out =
        network.forward(q.means.data(), q.variances.data(), filtered_input.data());
    return 0.5 * out.means[0] - out.means[1] + 2 * out.variances[0] + 0.3 * out.variances[1];
  };
  height();
  const Marginals gradient = network.backward(q.means.data(), q.variances.data(), slopes);
  for (const auto part : {&Marginals::means, &Marginals::variances}) {
    for (std::size_t i = 0; i < q.means.size(); ++i) {
      constexpr double step = 1e-7;  // Small beside the least variance.
      (q.*part)[i] += step;
      const double ahead = height();
      (q.*part)[i] -= 2 * step;
      EXPECT_NEAR((gradient.*part)[i], (ahead - height()) / (2 * step), 1e-5) << i;
      (q.*part)[i] += step;
    }
  }
}

// The paper's update errs by about 1 / shape, so this starts where that is 0.5%.
TEST(GammaBelief, FollowsTheConjugateUpdateEvenThroughAnOutlier) {
  for (const double outlier : {0.0, 50.0}) {
    GammaBelief belief{200, 50};
    GammaBelief exact = belief;
    std::vector<double> errors = filter_normals(Key(3), 2'000);
    errors[1] = outlier;
    for (const double error : errors) {
      belief = belief.given(0.5 * error, 0);
      exact = {exact.shape + 0.5, exact.rate + 0.25 * error * error / 2};
    }
    EXPECT_NEAR(belief.shape / exact.shape, 1, 0.01);
    EXPECT_NEAR(belief.rate / exact.rate, 1, 0.01);
  }
}

// Each weight is seen once, with noise of sd 0.1, so lambda's posterior is nearly conjugate.
TEST(DensityFilter, LearnsThePrecisionOfThePrior) {
  constexpr Index count = 400;
  FilterProblem problem{.layers = {{1, count, false}},
                        .prior_means = std::vector(count, 0.0),
                        .prior_variances = std::vector(count, 4.0),
                        .learns_prior = true,
                        .rows = {1}};
  GammaBelief exact = usual_precision;
  for (const double z : filter_normals(Key(4), count)) {
    problem.rows.push_back(6 * z);
    exact = {exact.shape + 0.5, exact.rate + 9 * z * z / 2};
  }
  problem.rows.insert(problem.rows.end(), count, 0.01);
  problem.rows.push_back(1);

  const BeliefLayout at(problem);
  std::vector<double> belief(at.size);
  DensityFilter filter(problem, belief);
  filter.reset();
  filter.absorb(0);
  for (int sweep = 0; sweep < 5; ++sweep) filter.refine_prior();
  EXPECT_NEAR(belief[at.prior] / exact.shape, 1, 0.02);
  EXPECT_NEAR(belief[at.prior + 1] / exact.rate, 1, 0.02);
  const double variance = 1 / (100 + exact.shape / exact.rate / 4);
  EXPECT_NEAR(belief[at.variances] / variance, 1, 1e-4);
  EXPECT_NEAR(belief[at.means] / (100 * variance * problem.rows[1]), 1, 1e-4);
}

}  // namespace
}  // namespace dubito::algorithms
