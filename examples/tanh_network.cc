// A network with two hidden tanh layers and Normal priors, written by hand and fitted by VI.

#include <dubito/dubito.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace db = dubito;

/// y = cos(x) with noise of sd 0.1, for x from -3 to 3.
db::Data noisy_cosine(db::Index rows) {
  const db::Tensor x = db::Uniform(-3, 3).sample(rows, /*seed=*/1);
  const db::Tensor noise = db::Normal(0, 0.1).sample(rows, /*seed=*/2);
  return {{"x", x}, {"y", compute(cos(db::Value(x)) + db::Value(noise))}};
}

db::Value layer(db::Model& model, const std::string& name, const db::Value& x, db::Index units) {
  const db::Value w = model.random("W" + name, db::Normal(0, 1), {x.shape()[0], units});
  const db::Value b = model.random("b" + name, db::Normal(0, 1), {units});
  return matmul(x, w) + b;
}

int main() try {
  db::Model model;
  db::Value h = reshape(model.input("x"), {1});
  h = tanh(layer(model, "0", h, 10));
  h = tanh(layer(model, "1", h, 10));
  model.random("y", db::Normal(reshape(layer(model, "2", h, 1), {}), 0.1));

  const db::Posterior posterior =
      fit(model, noisy_cosine(500), db::Variational{.guide = db::mean_field()});
  std::printf("ELBO %.0f; the estimator for W0 was %s\n", posterior.elbo().value(),
              posterior.estimators().at("W0").c_str());

  const std::vector<double> places{-2.5, -1, 0, 1, 2.5};
  const auto answers = summarise_regression(posterior.predict({{"x", db::Tensor({5}, places)}}));
  bool close = true;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double truth = std::cos(places[i]);
    std::printf("x = %4.1f: %5.2f +- %.2f, and cos(x) is %5.2f\n", places[i], answers[i].mean,
                answers[i].std, truth);
    close = close && std::abs(answers[i].mean - truth) < 0.1;
  }
  return close ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
