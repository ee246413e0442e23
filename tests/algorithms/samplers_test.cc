// The algorithms alone, on a standard normal target with an exact gradient.

#include <gmock/gmock.h>

#include "algorithms/adam.h"
#include "algorithms/adaptive_sghmc.h"
#include "algorithms/langevin.h"

namespace dubito::algorithms {
namespace {

constexpr Index dimensions = 2'000;
constexpr Schedule restarts{.kind = Schedule::Kind::cosine, .cycle = 1'000};

class StandardNormal final : public Target<float> {
 public:
  Density gradient(std::span<const float> position, const StepContext& /*context*/,
                   std::span<float> gradient) override {
    std::ranges::transform(position, gradient.begin(), std::negate());
    return {};
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override {
    return std::vector(dimensions, 1.0);
  }
};

/// The mean square of every hundredth position that samples, after the first 1,000 steps.
template <class Algorithm>
double variance(const Algorithm& algorithm, const Schedule& schedule = {}, Index steps = 11'000) {
  StandardNormal target;
  State<float> state;
  state.position.assign(dimensions, 1);
  algorithm.init(state, target);
  double total = 0;
  double count = 0;
  for (Index step = 0; step < steps; ++step) {
    algorithm.step(state, target, {.index = step, .key = Key().with(step)});
    if (step < 1'000 || step % 100 != 99 || schedule.explores(step)) continue;
    for (const float x : state.position) total += x * x;
    count += dimensions;
  }
  return total / count;
}

// 200,000 independent draws give a standard error of 0.0032.
TEST(Langevin, HasExactlyTheBiasOfItsStep) {
  EXPECT_NEAR(variance(Langevin{.rate = 0.05}), 1 / (1 - 0.1 / 4), 0.01);
}

TEST(Temperature, ScalesTheVarianceOfEachSampler) {
  EXPECT_NEAR(variance(Langevin{0.01, 0.25}), 0.25, 0.01);
  EXPECT_NEAR(variance(Langevin{0.02, 0.25, restarts}, restarts), 0.25, 0.01);
  EXPECT_NEAR(variance(Sghmc{0.05, 0.9, 0.25}), 0.25, 0.01);
  EXPECT_NEAR(variance(AdaptiveSghmc{{0.05, 0.95, 0.25, restarts}}, restarts), 0.25, 0.01);
}

TEST(Adam, FindsTheMode) {
  const Adam adam{.rate = 0.01, .schedule = {.kind = Schedule::Kind::cosine, .cycle = 1'100}};
  EXPECT_LT(variance(adam, {}, 1'100), 1e-10);
}

TEST(Schedule, FollowsThePapers) {
  const Schedule cosine{.kind = Schedule::Kind::cosine, .cycle = 2'000};
  EXPECT_EQ(cosine.at(0), 1);
  EXPECT_NEAR(cosine.at(1'000), 0.5, 1e-12);
  EXPECT_NEAR(cosine.at(1'999), 0, 1e-6);
  EXPECT_EQ(cosine.at(2'000), 1);
  EXPECT_TRUE(cosine.explores(2'999));
  EXPECT_FALSE(cosine.explores(3'000));
  EXPECT_NEAR(Schedule{.kind = Schedule::Kind::polynomial}.at(12'000), 0.0057, 1e-5);
}

TEST(Schedule, CountsTheStepsThatSample) {
  for (const Index cycle : {2, 5, 8}) {
    const Schedule cosine{.kind = Schedule::Kind::cosine, .cycle = cycle};
    Index count = 0;
    for (Index step = 0; step < 30; ++step) {
      EXPECT_EQ(cosine.sampling_steps_before(step), count);
      if (!cosine.explores(step)) {
        EXPECT_EQ(cosine.sampling_step(count++), step);
      }
    }
  }
}

}  // namespace
}  // namespace dubito::algorithms
