// A mixture of three Gaussians by variational EM, stepped from our own loop. The E step fits a
// guide to each row's cluster, and the M step moves the weights, centres and scales.

#include <dubito/dubito.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

namespace db = dubito;

constexpr std::array true_centres{-4.0, 0.0, 3.0};

db::Data three_clusters(db::Index rows, db::Random random) {
  std::vector<double> y(rows);
  for (db::Index i = 0; i < rows; ++i) y[i] = true_centres.at(i % 3) + 0.7 * random.normal();
  return {{"y", db::Tensor({rows}, y)}};
}

int main() try {
  db::Model model;
  const db::Value ones(db::Tensor({3}, std::vector<double>{1, 1, 1}));
  const db::Value weights = model.random("weights", db::Dirichlet(2 * ones));
  const db::Value centres = model.random("centres", db::Normal(0, 10), {3});
  const db::Value scales = model.random("scales", db::LogNormal(0, 1), {3});
  const db::Value cluster = model.random_per_row("cluster", db::Categorical(log(weights)));
  model.random("y", db::Normal(gather(centres, cluster), gather(scales, cluster)));

  const db::Blocks em{{.sites = "cluster", .method = db::Variational{}},
                      {.sites = "weights|centres|scales", .method = db::Map{}}};
  db::Inference inference(model, three_clusters(1'200, db::Random(1)), em,
                          {.steps = 1'500, .batch = 1'200});

  // EM finds the nearest mode, so the centres must start apart.
  inference.set("centres", db::Tensor({3}, std::vector<double>{-2, 0, 2}));
  while (!inference.done()) {
    inference.step();
    if (inference.steps() % 300 == 0) std::printf("loss %.1f\n", inference.loss());
  }

  const db::Posterior posterior = inference.posterior();
  std::printf("log-likelihood of new rows %.3f\n",
              evaluate(posterior, three_clusters(1'000, db::Random(2)), "log-likelihood"));
  bool found = true;
  for (int k = 0; k < 3; ++k) {
    const double centre = posterior.sample("centres")[k];
    std::printf("weight %.2f, centre %5.2f, scale %.2f\n", posterior.sample("weights")[k], centre,
                posterior.sample("scales")[k]);
    found = found && std::abs(centre - true_centres.at(k)) < 0.25;
  }
  return found ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
