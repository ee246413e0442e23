#include "app/novelty/damage_scores.h"

#include <algorithm>

#include "core/shape.h"
#include "data/image_damage.h"
#include "dubito/nn.h"
#include "dubito/ops.h"
#include "graph/passes.h"
#include "ops/compute.h"

namespace dubito {
namespace {

/// Features, each with a label of 0 or 1.
struct LabelledFeatures {
  std::vector<float> features;
  std::vector<double> labels;

  void add(std::span<const double> row, bool label) {
    features.insert(features.end(), row.begin(), row.end());
    labels.push_back(label ? 1 : 0);
  }
};

/// So small a fit stays on the host, where it takes less time than a device would to compile it.
Value log_odds(const Value& features, LabelledFeatures rows, Key key, int threads) {
  const Index width = features.shape()[0];
  const Index count = std::ssize(rows.labels);
  Model model;
  nn::classification_head(model, "label", nn::mlp(model, model.input("features", {width}), {32}),
                          2);
  const Data data{{"features", Tensor({count, width}, std::move(rows.features))},
                  {"label", Tensor({count}, std::move(rows.labels))}};
  const FitOptions options{
      .steps = std::max<Index>(count / 32, 100), .seed = key.bits(), .threads = threads};
  const Posterior fitted = fit(model, data, Map{.validation = 0}, options);

  const PosteriorContents& contents = PosteriorContents::of(fitted);
  Bindings bindings{{"features", features}};
  for (const auto& [name, draws] : contents.table)
    bindings.emplace(name, reshaped(draws, without_first_axis(draws.shape())));
  const Value logits = substitute({&contents.outcome->parameters.at("logits"), 1}, bindings)[0];
  return reshape(slice(logits, 1, 1) - slice(logits, 0, 1), {});
}

bool differ(std::span<const double> a, std::span<const double> b, std::span<const double> spreads) {
  if (spreads.empty())
    return std::ranges::max_element(a) - a.begin() != std::ranges::max_element(b) - b.begin();
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (std::abs(a[k] - b[k]) > spreads[k] / 2) return true;
  }
  return false;
}

}  // namespace

std::vector<NoveltyScore> damage_scores(const ReferenceNetwork& network, const Tensor& images,
                                        std::span<const double> spreads, Key key) {
  constexpr Index most_values = 20'000'000;
  const Index at_once = network.rows_at_once();
  if (network.layer_inputs().size() < 2) return {};
  const Value features = nn::layer_norm(flatten(network.layer_inputs().back()));
  const Index width = features.shape()[0];
  if (width > widest_features) return {};
  const Value both = concatenate({features, flatten(network.output())});

  LabelledFeatures rearranged;
  LabelledFeatures changed;
  const PixelRange range = pixel_range({images});
  const Index rows = images.shape()[0];
  // Few images are used several times, each with other damage.
  const Index total =
      std::min(std::max(rows, std::min<Index>(4 * rows, 2'000)), most_values / width);
  rearranged.features.reserve(2 * total * width);
  changed.features.reserve(3 * total * width);
  for (Index done = 0; done < total;) {
    const Tensor some =
        images.rows(done % rows, std::min({at_once, rows - done % rows, total - done}));
    const auto run = [&](const Tensor& shown) { return network.evaluate(both, {.inputs = shown}); };
    const Points clean = run(some);
    const Points turned =
        run(rearranged_images(some, range, key.with(done).with("turned"), network.threads()));
    const Points damaged =
        run(damaged_images(some, range, key.with(done).with("damaged"), network.threads()));
    for (Index i = 0; i < clean.rows(); ++i, ++done) {
      rearranged.add(clean.row(i).first(width), false);
      rearranged.add(turned.row(i).first(width), true);
      changed.add(clean.row(i).first(width), false);
      for (const Points* other : {&turned, &damaged}) {
        changed.add(other->row(i).first(width),
                    differ(clean.row(i).subspan(width), other->row(i).subspan(width), spreads));
      }
    }
  }
  return {{log_odds(features, std::move(rearranged), key, network.threads())},
          {log_odds(features, std::move(changed), key, network.threads())}};
}

}  // namespace dubito
