#include "algorithms/microcanonical/mclmc.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace dubito::algorithms {
namespace {

/// Independent Gaussians, whose deviations run from 0.01 to 100. It counts the rows that it reads.
class SpreadGaussians final : public Target<float> {
 public:
  static constexpr Index size = 201;
  static constexpr Index row_count = 1'000;
  Index rows_read = 0;

  SpreadGaussians() {
    for (Index i = 0; i < size; ++i) deviations_.push_back(std::pow(10.0, (i - 100) / 50.0));
  }

  [[nodiscard]] double deviation(Index i) const { return deviations_[i]; }

  Density gradient(std::span<const float> position, const StepContext& context,
                   std::span<float> gradient) override {
    rows_read += std::ssize(context.batch);
    Density density;
    for (Index i = 0; i < size; ++i) {
      const double z = position[i] / deviation(i);
      gradient[i] = static_cast<float>(-z / deviation(i));
      density.log_density -= z * z / 2;
    }
    return density;
  }
  [[nodiscard]] double rows() const override { return row_count; }
  [[nodiscard]] std::vector<double> prior_scales() const override { return std::vector(size, 1.0); }

 private:
  std::vector<double> deviations_;
};

struct MclmcRun {
  double variance = 0;  ///< Of the draws, in units of the true one.
  double energy_error = 0;
  double gradients = 0;
};

MclmcRun run_mclmc(const Mclmc& sampler, Index steps) {
  SpreadGaussians target;
  std::vector<Index> rows(SpreadGaussians::row_count);
  std::iota(rows.begin(), rows.end(), 0);
  State<float> state;
  state.position.assign(SpreadGaussians::size, 1);
  sampler.init(state, target);
  double total = 0;
  for (Index step = 0; step < steps; ++step) {
    sampler.step(state, target, {.index = step, .batch = rows, .key = Key().with(step)});
    for (Index i = 0; i < state.size() && step >= sampler.warmup; ++i) {
      total += std::pow(state.position[i] / target.deviation(i), 2);
    }
  }
  const auto count = static_cast<double>(steps - sampler.warmup);
  return {total / count / SpreadGaussians::size, state.statistics.energy_error / count,
          static_cast<double>(target.rows_read) / target.rows()};
}

TEST(Mclmc, TunesItsScalesAndHasLittleBias) {
  EXPECT_NEAR(run_mclmc({.warmup = 2'000, .energy_error = 1e-5}, 6'000).variance, 1, 0.02);
}

TEST(Mclmc, TunesItsStepForTheErrorAsked) {
  for (const double asked : {1e-5, 3e-3}) {
    const MclmcRun run = run_mclmc({.warmup = 2'000, .energy_error = asked}, 4'000);
    EXPECT_NEAR(std::log(run.energy_error / asked), 0, std::log(2)) << asked;
  }
}

TEST(Mclmc, TakesOneGradientAStepInBothStages) {
  const MclmcRun run = run_mclmc({.ensemble_steps = 50, .warmup = 80, .energy_error = 1e-3}, 100);
  EXPECT_LE(run.gradients, 101);
  EXPECT_GE(run.gradients, 100);
}

}  // namespace
}  // namespace dubito::algorithms
