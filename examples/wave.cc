// A hand-written Bayesian network: fit a noisy wave, then ask about points in and beyond the data.

#include <dubito/dubito.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

namespace db = dubito;

db::Data noisy_wave(db::Index rows) {
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> place(-2, 2);
  std::normal_distribution<double> noise(0, 0.1);
  std::vector<double> x(rows);
  std::vector<double> y(rows);
  for (db::Index i = 0; i < rows; ++i) {
    x[i] = place(generator);
    y[i] = std::sin(2 * x[i]) + noise(generator);
  }
  return {{"x", db::Tensor({rows, 1}, x)}, {"y", db::Tensor({rows}, y)}};
}

int main() try {
  db::Model model;
  const db::Value x = model.input("x", {1});
  const db::Value hidden = tanh(db::nn::dense(model, "hidden", x, {.units = 50}));
  const db::Value w = model.random("w", db::Normal(0, 0.5), {50});
  const db::Value sigma = model.random("sigma", db::HalfNormal(1));
  model.random("y", db::Normal(dot(hidden, w), sigma));

  const db::Posterior posterior = fit(model, noisy_wave(200));

  const std::vector<double> places{0, 1, 2, 3, 5};
  const auto answers = summarise_regression(posterior.predict({{"x", db::Tensor({5, 1}, places)}}));
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::printf("x = %g: %5.2f, with 90%% between %5.2f and %5.2f\n", places[i], answers[i].mean,
                answers[i].lower, answers[i].upper);
  }
  return answers.back().std > 3 * answers.front().std ? 0 : 1;  // Doubt grows away from the data.
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
