// A generative adversarial network on a ring of eight Gaussians. The model only says how to make a
// point from noise. The method brings the critic.

#include <dubito/dubito.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace db = dubito;

constexpr int modes = 8;
constexpr double spread = 0.1;

std::array<double, 2> centre_of(db::Index mode) {
  const double angle = 2 * std::numbers::pi * static_cast<double>(mode) / modes;
  return {2 * std::cos(angle), 2 * std::sin(angle)};
}

db::Data ring(db::Index rows, db::Random random) {
  std::vector<double> points;
  for (db::Index i = 0; i < rows; ++i) {
    for (const double x : centre_of(i % modes)) points.push_back(x + spread * random.normal());
  }
  return {{"x", db::Tensor({rows, 2}, points)}};
}

int main() try {
  db::Model model;
  const db::Value noise = model.random_per_row("noise", db::Normal(0, 1), {8});
  const db::Value hidden = db::nn::mlp(model, noise, {64, 64});
  model.random("x", db::Implicit(db::nn::dense(model, "output", hidden, {.units = 2})));

  constexpr db::Index rows = 2'000;
  const db::Data data = ring(rows, db::Random(1));
  const db::Posterior generator = fit(model, data, db::Adversarial{}, {.steps = 4'000});

  // One simulated data set, of as many rows as the real one.
  const db::Tensor made = posterior_predictive(model, generator, data, {.draws = 1}).at("x");
  bool found = true;
  for (int mode = 0; mode < modes; ++mode) {
    const auto [x, y] = centre_of(mode);
    double share = 0;
    for (db::Index i = 0; i < rows; ++i) {
      if (std::hypot(made[2 * i] - x, made[2 * i + 1] - y) < 3 * spread) share += 1.0 / rows;
    }
    std::printf("mode %d has %4.1f%% of the points\n", mode, 100 * share);
    found = found && share > 0.5 / modes;
  }
  return found ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
