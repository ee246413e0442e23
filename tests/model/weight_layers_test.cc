#include "model/weight_layers.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "graph/op.h"
#include "model/guides/mean_field_guide.h"
#include "model/log_joint.h"
#include "support/graphs.h"

namespace dubito {
namespace {

/// The layer that `use` makes of an input [2] and a site [2, 2], and whether VI draws its outputs.
struct Found {
  bool plain;
  bool scaled;
  std::size_t products;
  bool local;

  bool operator==(const Found&) const = default;
};

Found layer_in(
    const std::function<Value(const Value& x, const Value& w, const Value& gates)>& use) {
  Model model;
  const Value x = model.input("x", {2});
  const Value gates = model.random("gates", HalfNormal(1), {2, 1});
  model.random("y", Normal(sum(use(x, model.random("w", Normal(0, 1), {2, 2}), gates)), 1));
  const Data data{{"x", Tensor({1, 2}, std::vector{1.0, 2.0})}, {"y", vector_of({0})}};

  const std::vector<WeightLayer> layers = weight_layers(model, data);
  EXPECT_EQ(layers.size(), 1);
  EXPECT_EQ(layers.at(0).site->name, "w");
  const Value term = *log_joint(model, data, mean_field_guide(model, data, true)).row_term;
  const bool local = std::ranges::any_of(topological_order({&term, 1}), [](const Value& value) {
    return Node::of(value).op->random && value.per_row();
  });
  return {layers[0].plain, layers[0].input_scales.has_value(), layers[0].products.size(), local};
}

TEST(WeightLayers, AllowLocalNoiseOnlyWhereEachWeightServesARowOnce) {
  EXPECT_EQ(layer_in([](auto x, auto w, auto) { return matmul(x, w); }),
            (Found{true, false, 1, true}));
  EXPECT_EQ(layer_in([](auto x, auto w, auto gates) { return matmul(x, gates * w); }),
            (Found{true, true, 1, true}));
  EXPECT_EQ(layer_in([](auto x, auto w, auto) { return matmul(matmul(x, w), w); }),
            (Found{true, false, 2, false}));
  EXPECT_EQ(layer_in([](auto x, auto w, auto gates) { return matmul(x * gates, w); }),
            (Found{true, false, 1, false}));
  EXPECT_EQ(layer_in([](auto x, auto w, auto) { return matmul(x, w) + sum(w); }),
            (Found{false, false, 1, false}));
  EXPECT_EQ(layer_in([](auto x, auto w, auto) { return matmul(x, tanh(w)); }),
            (Found{false, false, 1, false}));
}

}  // namespace
}  // namespace dubito
