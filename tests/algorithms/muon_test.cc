#include "algorithms/muon.h"

#include <gmock/gmock.h>

#include <numbers>

#include "algorithms/adaptive_sghmc.h"

namespace dubito::algorithms {
namespace {

/// Element i of the k-th vector of an orthonormal basis.
double cosine_basis(Index size, Index k, Index i) {
  const auto n = static_cast<double>(size);
  return std::sqrt((k == 0 ? 1 : 2) / n) *
         std::cos(std::numbers::pi * (static_cast<double>(i) + 0.5) * static_cast<double>(k) / n);
}

constexpr Index biases = 3;
constexpr std::array singular_values{1.0, 0.3, 0.1, 0.02};

/// Some biases and then filters, whose gradient is U S V' in that basis wherever they are.
class FilterSlope final : public Target<float> {
 public:
  FilterSlope(Index taps, Index filters, double scale)
      : taps_(taps), filters_(filters), scale_(scale) {}

  Density gradient(std::span<const float> /*position*/, const StepContext& /*context*/,
                   std::span<float> gradient) override {
    std::ranges::fill(gradient.first(biases), 1);
    for (Index i = 0; i < taps_ * filters_; ++i) {
      double sum = 0;
      for (Index k = 0; k < std::ssize(singular_values); ++k)
        sum += singular_values[k] * outer(k, k, i);
      gradient[biases + i] = static_cast<float>(scale_ * sum);
    }
    return {};
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override {
    return std::vector(biases + taps_ * filters_, 1.0);
  }
  [[nodiscard]] std::vector<Shape> shapes() const override {
    return {{biases}, {1, taps_, 1, filters_}};
  }

  /// Element (j, k) of U' W V.
  [[nodiscard]] double along(Index j, Index k, const State<float>& state) const {
    double sum = 0;
    for (Index i = 0; i < taps_ * filters_; ++i) sum += outer(j, k, i) * state.position[biases + i];
    return sum;
  }

  State<float> after(const Algorithm& algorithm, Index steps) {
    State<float> state;
    state.position.resize(biases + taps_ * filters_);
    algorithm.init<float>(state, *this);
    for (Index step = 0; step < steps; ++step)
      algorithm.step<float>(state, *this, {.index = step, .key = Key().with(step)});
    return state;
  }

 private:
  [[nodiscard]] double outer(Index j, Index k, Index i) const {
    return cosine_basis(taps_, j, i / filters_) * cosine_basis(filters_, k, i % filters_);
  }

  Index taps_;
  Index filters_;
  double scale_;
};

const AdaptiveSghmc wrapped{{0.01, 0.9, 1, {.kind = Schedule::Kind::cosine, .cycle = 100}}};

TEST(Muon, MovesAboutAsFarAlongEverySingularVectorAtAnyScale) {
  for (const auto& [taps, filters] : {std::pair{45, 7}, {9, 16}, {5, 83}}) {
    for (const double scale : {1e-6, 1e9}) {
      FilterSlope target(taps, filters, scale);
      const State<float> state = target.after(Muon{wrapped, 1, 1}, 1);
      for (Index j = 0; j < 5; ++j) {
        for (Index k = 0; k < 5; ++k) {
          const bool is_singular = j == k && k < std::ssize(singular_values);
          EXPECT_NEAR(target.along(j, k, state), is_singular ? 0.95 : 0, is_singular ? 0.3 : 1e-3);
        }
      }
    }
  }
}

TEST(Muon, LeavesFiltersWithNoGradientAlone) {
  const State<float> state = FilterSlope(9, 5, 0).after(Muon{wrapped, 1, 3}, 3);
  EXPECT_THAT(std::vector(state.position.begin() + biases, state.position.end()),
              ::testing::Each(0));
}

TEST(Muon, LeavesTheOtherParametersAndTheLaterStepsToTheSampler) {
  FilterSlope target(9, 5, 1);
  const Muon muon{wrapped, 0.1, 4};
  const State<float> mixed = target.after(muon, 7);
  const State<float> plain = target.after(wrapped, 7);
  const State<float> mixed_before = target.after(muon, 4);
  const State<float> plain_before = target.after(wrapped, 4);
  for (Index i = 0; i < biases; ++i) EXPECT_EQ(mixed.position[i], plain.position[i]);
  for (Index i = biases; i < mixed.size(); ++i) {
    EXPECT_NEAR(mixed.position[i] - mixed_before.position[i],
                plain.position[i] - plain_before.position[i], 1e-6);
  }
}

}  // namespace
}  // namespace dubito::algorithms
