// HMC and NUTS alone, on Gaussians.

#include "algorithms/hamiltonian.h"

#include <gmock/gmock.h>

#include <cmath>

namespace dubito::algorithms {
namespace {

/// Its density is NaN beyond `bound` standard deviations, and its prior says nothing of them.
class Gaussian final : public Target<float> {
 public:
  explicit Gaussian(std::vector<double> scales, double bound = 1e30)
      : scales_(std::move(scales)), bound_(bound) {}

  Density gradient(std::span<const float> position, const StepContext& /*context*/,
                   std::span<float> gradient) override {
    ++gradients;
    Density density;
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      const double z = standardised(position, i);
      density.log_density -= std::abs(z) > bound_ ? std::nan("") : z * z / 2;
      gradient[i] = static_cast<float>(-z / scales_[i]);
    }
    return density;
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override {
    return std::vector(scales_.size(), 1.0);
  }
  [[nodiscard]] double standardised(std::span<const float> position, std::size_t i) const {
    return position[i] / scales_[i];
  }

  Index gradients = 0;

 private:
  std::vector<double> scales_;
  double bound_;
};

struct Sample {
  std::vector<double> variances;  ///< Standardised, after warm-up.
  double gradients_per_draw = 0;
  State<float> state;
};

template <class Sampler, class ConstantTensor>
Sample sample(const Sampler& sampler, ConstantTensor target, Index draws, float start = 0) {
  Sample result;
  State<float>& state = result.state;
  state.position.assign(target.prior_scales().size(), start);
  result.variances.resize(state.size());
  sampler.init(state, target);
  const Index warmup = sampler.adaptation.warmup;
  for (Index step = 0; step < warmup + draws; ++step) {
    if (step == warmup) target.gradients = 0;
    sampler.step(state, target, {.index = step, .key = Key().with(step)});
    for (Index i = 0; i < state.size() && step >= warmup; ++i) {
      result.variances[i] += std::pow(target.standardised(state.position, i), 2) / draws;
    }
  }
  result.gradients_per_draw = static_cast<double>(target.gradients) / draws;
  return result;
}

void for_both(const Adaptation& adaptation, const auto& check) {
  {
    SCOPED_TRACE("hmc");
    check(Hmc{.leapfrogs = 5, .adaptation = adaptation});
  }
  SCOPED_TRACE("nuts");
  check(Nuts{.depth = 10, .adaptation = adaptation});
}

/// Narrow modes at -0.5 and 0.5, with a gap between them that no chain crosses once it has settled.
class TwoModes final : public Target<double> {
 public:
  explicit TwoModes(double advantage) : advantage_(advantage) {}

  Density gradient(std::span<const double> position, const StepContext& /*context*/,
                   std::span<double> gradient) override {
    constexpr double scale = 0.005;
    const double z = (position[0] - std::copysign(0.5, position[0])) / scale;
    gradient[0] = -z / scale;
    return {.log_density = -z * z / 2 + (position[0] > 0 ? advantage_ : 0)};
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override { return {0.005}; }

 private:
  double advantage_;
};

TEST(Hamiltonian, ScoutsLeaveAMinorModeButNotARival) {
  const auto moved = [](double advantage, bool scouts) {
    const Nuts nuts{.depth = 10, .adaptation = {.warmup = 1000, .scouts = scouts}};
    Index count = 0;
    for (Index chain = 0; chain < 40; ++chain) {
      TwoModes target(advantage);
      State<double> state;
      state.position = {-0.5};
      nuts.init(state, target);
      nuts.step(state, target, {.key = Key().with(chain)});
      count += state.position[0] > 0 ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(moved(30, false), 0);
  // Each of five scouts starts on the other side with probability 0.31, so 34 +- 2.3 chains move.
  EXPECT_GE(moved(30, true), 27);
  EXPECT_EQ(moved(2, true), 0);
}

// Uncorrected, this step gives a variance of 1 / (1 - 1.5^2 / 4) = 2.3. About 8,000 effective
// draws leave a standard error of 0.016.
TEST(Hamiltonian, CorrectsTheErrorOfALongStep) {
  for_both({.first_step = 1.5}, [](const auto& sampler) {
    EXPECT_NEAR(sample(sampler, Gaussian({1}), 25'000).variances[0], 1, 0.06);
  });
}

// With a unit mass, crossing the widest direction would take a million leapfrog steps.
TEST(SlowHamiltonian, AdaptsItsMassToABadlyScaledTarget) {
  for_both({.warmup = 1'000}, [](const auto& sampler) {
    const Sample found = sample(sampler, Gaussian({1e-3, 1, 1e3}), 10'000);
    EXPECT_THAT(found.variances, testing::Each(testing::DoubleNear(1, 0.1)));
    EXPECT_LT(found.gradients_per_draw, 8);
    EXPECT_NEAR(found.state.statistics.acceptance / 10'000, 0.85, 0.1);
  });
}

/// Its first element is standard, and each other one is the one before plus noise of sd 0.01.
class Ridge final : public Target<float> {
 public:
  Density gradient(std::span<const float> position, const StepContext& /*context*/,
                   std::span<float> gradient) override {
    ++gradients;
    Density density;
    for (std::size_t i = 0; i < position.size(); ++i) {
      const double z = standardised(position, i);
      density.log_density -= z * z / 2;
      gradient[i] = static_cast<float>(-z / (i == 0 ? 1 : 0.01));
      if (i > 0) gradient[i - 1] -= gradient[i];
    }
    return density;
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override { return std::vector(5, 1.0); }
  static double standardised(std::span<const float> position, std::size_t i) {
    return i == 0 ? position[0] : (position[i] - position[i - 1]) / 0.01;
  }

  Index gradients = 0;
};

// Under a diagonal mass, NUTS takes over a hundred gradients a draw here.
TEST(SlowHamiltonian, AdaptsADenseMassToACorrelatedTarget) {
  for_both({.warmup = 500, .dense = true}, [](const auto& sampler) {
    const Sample found = sample(sampler, Ridge(), 10'000);
    EXPECT_THAT(found.variances, testing::Each(testing::DoubleNear(1, 0.1)));
    EXPECT_LT(found.gradients_per_draw, 8);
  });
  EXPECT_GT(sample(Nuts{10, {.warmup = 500}}, Ridge(), 100).gradients_per_draw, 100);
}

TEST(Hamiltonian, CountsANanDensityAsADivergenceAndCarriesOn) {
  for_both({.warmup = 200, .first_step = 100}, [](const auto& sampler) {
    const Sample found = sample(sampler, Gaussian({1}, 3), 6'000);
    EXPECT_NEAR(found.variances[0], 0.973, 0.12);  // That of the truncated Gaussian.
    EXPECT_GT(found.state.statistics.divergences, 0);
  });
  for_both({.first_step = 100}, [](const auto& sampler) {
    EXPECT_GE(sample(sampler, Gaussian({1}, 3), 50, 1).state.statistics.divergences, 49);
  });
}

TEST(Hamiltonian, StartsWhereItIsPut) {
  for_both({.first_step = 1e-12}, [](const auto& sampler) {
    EXPECT_EQ(sample(sampler, Gaussian({1}), 1, 5).state.position[0], 5);
  });
}

// Half a period is pi / 0.1 = 31 steps, and in many dimensions no trajectory turns sooner.
TEST(Nuts, StopsAtATurnOrAtItsDepth) {
  const Gaussian target(std::vector(50, 1.0));
  const Sample free = sample(Nuts{10, {.first_step = 0.1}}, target, 50, 1);
  EXPECT_THAT(free.gradients_per_draw, testing::AllOf(testing::Ge(30), testing::Le(64)));
  EXPECT_EQ(free.state.statistics.depth_limited, 0);
  EXPECT_EQ(sample(Nuts{3, {.first_step = 0.1}}, target, 50, 1).state.statistics.depth_limited, 50);
}

}  // namespace
}  // namespace dubito::algorithms
