#include "algorithms/gaussian/swag.h"

#include <gmock/gmock.h>

#include <array>

namespace dubito::algorithms {
namespace {

class FlatTarget final : public Target<double> {
 public:
  Density gradient(std::span<const double> /*position*/, const StepContext& /*context*/,
                   std::span<double> /*gradient*/) override {
    return {};
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override { return {1, 1}; }
};

/// An optimiser whose iterate after step t is (t, 5 - 2 t).
struct StraightPath {
  static MemoryNeed memory_need(PositionSize size) { return size.vectors(3); }

  template <class T>
  void init(State<T>& state, const Target<T>& /*target*/) const {
    state.allocate(1);
  }

  template <class T>
  Density step(State<T>& state, Target<T>& /*target*/, const StepContext& context) const {
    const auto t = static_cast<T>(context.index);
    state.position = {t, 5 - 2 * t};
    return {};
  }
};

// The iterates t = 10 to 21 have mean 15.5 and variance 143 / 12. The snapshots t = 13, 17 and 21
// lie at a mean square of 38.75 / 3 from that mean. Only they carry a correlation.
TEST(Swag, DrawsWithTheMomentsOfItsIterates) {
  constexpr Index draws = 100'000;
  const Swag swag{.optimiser = StraightPath{}, .warmup = 10, .first_draw = 22, .rank = 3};
  FlatTarget target;
  State<double> state;
  state.position.assign(2, 0);
  swag.init(state, target);
  std::array<double, 5> means{};
  for (Index step = 0; step < swag.first_draw + draws; ++step) {
    swag.step(state, target, {.index = step, .key = Key().with(step)});
    if (step < swag.first_draw) continue;
    const double x = state.position[0] - 15.5;
    const double y = state.position[1] + 26;
    const std::array terms{x, y, x * x, y * y, x * y};
    for (std::size_t i = 0; i < terms.size(); ++i) means[i] += terms[i] / draws;
  }
  // Each tolerance is about four standard errors.
  const double variance = (143.0 / 12 + 38.75 / 3) / 2;
  EXPECT_NEAR(means[0], 0, 0.045);
  EXPECT_NEAR(means[1], 0, 0.09);
  EXPECT_NEAR(means[2] / variance, 1, 0.018);
  EXPECT_NEAR(means[3] / (4 * variance), 1, 0.018);
  EXPECT_NEAR(means[4], -38.75 / 3, 0.36);
}

// Iterate n of N weighs n (n + 1) ... (n + 5), so their mean is (7 N + 1) / 8, and t is n - 1.
TEST(Swag, KeepsAMovingMeanIfItMayStopEarly) {
  const Swag swag{
      .optimiser = StraightPath{}, .warmup = 10, .first_draw = 400, .rank = 3, .stops_early = true};
  FlatTarget target;
  State<double> state;
  state.position.assign(2, 0);
  swag.init(state, target);
  for (Index step = 0; step < swag.first_draw; ++step) {
    swag.step(state, target, {.index = step});
    const auto t = static_cast<double>(step);
    ASSERT_NEAR(state.position[0], step < swag.warmup ? t : 7 * t / 8, 1e-9);
  }
  for (const auto& snapshot : std::span(state.extras).last(3)) EXPECT_GT(snapshot[0], 299);
}

}  // namespace
}  // namespace dubito::algorithms
