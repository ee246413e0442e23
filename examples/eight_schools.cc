// Model, infer, criticise: the effects of coaching in eight schools (Rubin 1981).
// docs/tutorial.md walks through this program. Give it a file name to get the check's plot.

#include <dubito/dubito.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

namespace db = dubito;

int main(int argc, char** argv) try {
  const db::Tensor effects({8}, std::vector<double>{28, 8, -3, 7, -1, 1, 18, 12});
  const db::Tensor errors({8}, std::vector<double>{15, 10, 16, 11, 9, 11, 10, 18});
  const db::Data data{{"effect", effects}};

  db::Model model;
  const db::Value mu = model.random("mu", db::Normal(0, 5));
  const db::Value tau = model.random("tau", db::HalfCauchy(5));
  const db::Value eta = model.random("eta", db::Normal(0, 1), {8});
  model.random("effect", db::Normal(mu + tau * eta, db::Value(errors)));

  const db::Posterior posterior = fit(model, data, db::Nuts{.acceptance = 0.95});
  for (const std::string& warning : posterior.warnings()) std::cout << warning << '\n';

  const db::Summary summary = summarise(posterior, {.sites = {"mu", "tau"}});
  std::cout << summary.text();

  const auto largest = [](std::span<const double> values) { return std::ranges::max(values); };
  const db::PredictiveCheck check = predictive_check(posterior, data, largest);
  std::cout << "largest effect " << check.observed << ", p = " << check.p_value << '\n';
  if (argc > 1) {
    std::ofstream(argv[1]) << db::plot_check(check.replicated, check.observed, "largest effect");
  }

  std::cout << "RMSE " << evaluate(posterior, data, "rmse") << '\n';

  // The means of posteriordb's reference draws.
  const bool agrees =
      std::abs(summary.at("mu").mean - 4.41) < 0.3 && std::abs(summary.at("tau").mean - 3.60) < 0.3;
  return agrees && check.p_value > 0.1 && check.p_value < 0.9 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
