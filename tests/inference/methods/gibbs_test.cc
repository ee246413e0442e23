#include "inference/exact.h"
#include "support/errors.h"

namespace dubito {
namespace {

double normal_density(double x, double mean, double scale) {
  return std::exp(-std::pow((x - mean) / scale, 2) / 2) / scale;
}

// Three switches and a die of three faces explain one sum, so they depend on each other.
TEST(SlowGibbs, FindsEachCellOfAnEnumerablePosterior) {
  const std::vector<double> weights{1, 2, 0.5};
  const std::vector<double> faces{0.5, 0.3, 0.2};
  Model model;
  const Value switches = model.random("switches", Bernoulli(0.3), {3});
  const Value die = model.random("die", Categorical(log(Value(vector_of(faces)))));
  model.random("y", Normal(dot(switches, Value(vector_of(weights))) + die, 0.8));
  const Posterior posterior =
      fit(model, {{"y", scalar(2.6)}}, Gibbs{}, {.steps = 10'000, .warmup = 100, .keep = 10'000});

  std::vector<double> exact(24);
  for (unsigned cell = 0; cell < exact.size(); ++cell) {
    const unsigned face = cell / 8;
    double total = face;
    exact[cell] = faces[face];
    for (unsigned i = 0; i < 3; ++i) {
      const bool on = (cell >> i & 1U) != 0;
      exact[cell] *= on ? 0.3 : 0.7;
      total += on ? weights[i] : 0;
    }
    exact[cell] *= normal_density(2.6, total, 0.8);
  }
  const Tensor on = posterior.sample("switches");
  const Tensor rolls = posterior.sample("die");
  std::vector<double> seen(exact.size());
  for (Index i = 0; i < rolls.size(); ++i) {
    const double cell = on[3 * i] + 2 * on[3 * i + 1] + 4 * on[3 * i + 2] + 8 * rolls[i];
    seen.at(static_cast<std::size_t>(cell)) += 1.0 / static_cast<double>(rolls.size());
  }
  const double total = std::reduce(exact.begin(), exact.end());
  for (std::size_t i = 0; i < exact.size(); ++i) EXPECT_NEAR(seen[i], exact[i] / total, 0.01) << i;
  EXPECT_THAT(posterior.warnings(), testing::IsEmpty());
}

TEST(Gibbs, LeavesAnImpossibleStartAndIsNotTroubledByCertainty) {
  Model model;
  const Value count = model.random("count", Binomial(4, 0.5));
  model.random("coin", Bernoulli(0.5));
  model.random("y", Binomial(count, 0.5));
  const Posterior posterior = fit(model, {{"y", scalar(4)}}, Gibbs{}, {.steps = 400});
  EXPECT_THAT(numbers_of(posterior.sample("count")), testing::Each(4));
  EXPECT_THAT(posterior.warnings(), testing::IsEmpty());
}

/// Each row is from Normal(-1, 1) or, with probability 0.3, from Normal(shift, 1).
struct Mixed : Task {
  std::vector<double> y;

  Mixed(Index rows, const std::function<Value(Model&)>& declare_shift)
      : y(normal_numbers(Key(1), rows)) {
    for (Index i = 0; i < rows; ++i) y[i] += i % 10 < 3 ? 2 : -1;
    const Value shift = declare_shift(model);
    const Value z = model.random_per_row("z", Bernoulli(0.3));
    model.random("y", Normal(z * shift + (z - 1), 1));
    data = {{"y", vector_of(y)}};
  }

  [[nodiscard]] std::array<double, 2> joint(Index row, double shift) const {
    return {0.7 * normal_density(y[row], -1, 1), 0.3 * normal_density(y[row], shift, 1)};
  }
};

TEST(SlowGibbs, DrawsEachRowsIndicatorFromItsOwnConditional) {
  const Mixed mixed(75, [](Model&) { return Value(2); });  // More than a tile, and not a multiple.
  const Summary summary = summarise(fit(mixed.model, mixed.data, Gibbs{}), {.sites = {"z"}});
  ASSERT_EQ(summary.marginals.size(), 75);
  for (Index row = 0; row < 75; ++row) {
    const auto [off, on] = mixed.joint(row, 2);
    EXPECT_NEAR(summary.marginals[row].mean, on / (on + off), 0.035) << row;
  }
}

TEST(SlowGibbs, WithNutsGivesTheMarginalThatQuadratureDoes) {
  const Mixed mixed(60, [](Model& model) { return model.random("shift", Normal(2, 1)); });
  std::array<double, 3> powers{};
  for (int point = 0; point < 600; ++point) {
    const double shift = 0.01 * point - 1;
    double density = normal_density(shift, 2, 1);
    for (Index row = 0; row < 60; ++row) {
      density *= mixed.joint(row, shift)[0] + mixed.joint(row, shift)[1];
    }
    for (int k = 0; k < 3; ++k) powers[k] += density * std::pow(shift, k);
  }
  const double mean = powers[1] / powers[0];
  const Posterior posterior =
      fit(mixed.model, mixed.data, Blocks{{"z", Gibbs{}}, {"shift", Nuts{}}}, {.steps = 4'000});
  expect_moments(summarise(posterior), "shift",
                 {mean, std::sqrt(powers[2] / powers[0] - mean * mean)});
  EXPECT_THAT(posterior.warnings(), testing::IsEmpty());
}

// Trying each row's values against the whole density would take 10^10 row evaluations.
TEST(SlowGibbs, TakesTimeLinearInTheRows) {
  const Mixed mixed(70'000, [](Model&) { return Value(2); });
  Inference inference(mixed.model, mixed.data, Gibbs{}, {.chains = 1});
  inference.step();
  const std::vector<double> z = numbers_of(inference.value("z"));
  EXPECT_NEAR(std::reduce(z.begin(), z.end()) / 70'000, 0.3, 0.005);
}

}  // namespace
}  // namespace dubito
