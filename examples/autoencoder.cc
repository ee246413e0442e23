// A variational autoencoder (Kingma and Welling 2014) for noisy pictures of a bar.

#include <dubito/dubito.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace db = dubito;

constexpr db::Index pixels = 24;
constexpr db::Index code_size = 2;

/// A strip with a bar 8 pixels wide somewhere in it. Each pixel is wrong with probability `noise`.
db::Tensor bars(db::Index rows, double noise, std::uint64_t seed) {
  const db::Tensor starts = db::Uniform(0, pixels - 8).sample(rows, seed);
  const db::Tensor wrong = db::Uniform(0, 1).sample(rows * pixels, seed + 1);
  std::vector<std::uint8_t> strips(rows * pixels);
  for (db::Index i = 0; i < rows * pixels; ++i) {
    const double offset = static_cast<double>(i % pixels) - starts[i / pixels];
    strips[i] = (offset >= 0 && offset < 8) != (wrong[i] < noise) ? 1 : 0;
  }
  return {{rows, pixels}, strips};
}

int main() try {
  db::Model model;
  const db::Value code = model.random_per_row("code", db::Normal(0, 1), {code_size});
  const db::Value decoded = db::nn::mlp(model, code, {32}, "decoder");
  model.random(
      "strip",
      db::Bernoulli(sigmoid(db::nn::dense(model, "decoder.out", decoded, {.units = pixels}))));

  // The guide is a model too. Its input is the row's data, and its layers are learnt.
  db::Model encoder;
  const db::Value hidden = db::nn::mlp(encoder, encoder.input("strip", {pixels}), {32});
  const db::Value mean = db::nn::dense(encoder, "mean", hidden, {.units = code_size});
  const db::Value scale = softplus(db::nn::dense(encoder, "scale", hidden, {.units = code_size}));
  encoder.random("code", db::Normal(mean, scale));

  constexpr db::Index rows = 2'000;
  const db::Guide guide{db::custom("code", encoder), db::point("decoder*")};
  const db::Posterior posterior = fit(model, {{"strip", bars(rows, 0.05, 1)}},
                                      db::Variational{.guide = guide}, {.steps = 6'000});
  std::printf("ELBO for each strip: %.2f\n", posterior.elbo().value() / rows);

  // Encoding new strips and decoding their codes cleans them.
  constexpr db::Index fresh = 200;
  const db::Tensor noisy = bars(fresh, 0.05, 3);
  const db::Tensor clean = bars(fresh, 0, 3);
  const db::Tensor codes =
      posterior.sample_rows("code", {{"strip", noisy}}, {.deterministic = true});
  const db::Data given{{"code", compute(reshape(db::Value(codes), {fresh, code_size}))}};
  const db::Tensor logits = posterior.predict(given, {.draws = 1}).parameters.at("logit");

  int before = 0;
  int after = 0;
  for (db::Index i = 0; i < clean.size(); ++i) {
    before += noisy[i] != clean[i] ? 1 : 0;
    after += (logits[i] > 0) != (clean[i] == 1) ? 1 : 0;
  }
  std::printf("Wrong pixels in the new strips: %d as given, %d once decoded\n", before, after);
  return 2 * after < before ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
