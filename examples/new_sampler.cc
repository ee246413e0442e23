// A new sampler in one file: the Metropolis-adjusted Langevin algorithm (Roberts and Tweedie 1996).
// Passed to fit, it gets chains, kept draws, health checks and the file.

#include <dubito/dubito.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace db = dubito;

/// Proposes y = x + h^2/2 grad log p(x) + h * noise. Its one number of memory is log h.
db::StepReport mala_step(db::SamplerState& state, const db::SamplerStep& step) {
  std::vector<double>& x = state.position;
  const double h = std::exp(state.memory[0]);
  std::vector<double> y(x.size());
  std::vector<double> gradient(x.size());
  const auto log_proposal = [&](std::size_t i, double from, double to) {
    return -std::pow((to - from) / h - h / 2 * gradient[i], 2) / 2;
  };

  const double log_density = step.log_density(x, gradient);
  double log_ratio = -log_density;
  for (std::size_t i = 0; i < x.size(); ++i) {
    y[i] = x[i] + h * h / 2 * gradient[i] + h * step.random.normal();
    log_ratio -= log_proposal(i, x[i], y[i]);
  }
  log_ratio += step.log_density(y, gradient);
  for (std::size_t i = 0; i < x.size(); ++i) log_ratio += log_proposal(i, y[i], x[i]);

  const double acceptance = std::isnan(log_ratio) ? 0 : std::min(std::exp(log_ratio), 1.0);
  if (step.random.uniform() < acceptance) x = y;
  if (step.index < step.warmup) state.memory[0] += (acceptance - 0.574) / std::sqrt(step.index + 1);
  return {.log_density = log_density, .acceptance = acceptance};
}

int main() try {
  const db::Sampler mala{.name = "mala",
                         .init = [](db::SamplerState& state) { state.memory = {0}; },
                         .step = mala_step};

  db::Model model;
  const db::Value rate = model.random("rate", db::Gamma(2, 1));
  model.random("count", db::Poisson(rate));
  const db::Data data{{"count", db::Tensor({5}, std::vector<double>{3, 1, 4, 1, 5})}};

  const db::Summary summary = summarise(fit(model, data, mala));
  std::printf("%s", summary.text().c_str());

  // The posterior is Gamma(2 + 14, 1 + 5).
  const db::Marginal& found = summary.at("rate");
  return std::abs(found.mean - 16.0 / 6) < 0.05 && std::abs(found.std - 4.0 / 6) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
