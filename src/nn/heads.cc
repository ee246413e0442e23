#include "core/fail.h"
#include "dubito/nn.h"
#include "dubito/ops.h"
#include "nn/layers.h"

namespace dubito::nn {
namespace {

/// Outputs start small, so that the first predictions are near the mean or uniform.
constexpr double output_start_scale = 0.1;

Value output_layer(Model& model, const std::string& name, const Value& features, Index units) {
  return dense(model, name, flatten(features), {.units = units, .start_scale = output_start_scale});
}

}  // namespace

Value degrees_of_freedom(Model& model, const std::string& name, const Shape& shape) {
  return 2 + exp(model.random(name + ".log_excess_freedom", Normal(2, 2), shape,
                              {.mean = 3, .spread = 0}));
}

Value classification_head(Model& model, const std::string& name, const Value& features,
                          Index classes) {
  if (classes < 2) fail("site \"{}\": has {} classes, but needs at least 2.", name, classes);
  return model.random(name, Categorical(output_layer(model, name + ".logits", features, classes)));
}

Value regression_head(Model& model, const std::string& name, const Value& features,
                      Likelihood likelihood, Index targets) {
  if (targets < 1) fail("site \"{}\": has {} targets, but needs at least 1.", name, targets);
  const Shape shape = targets == 1 ? Shape{} : Shape{targets};
  const Value location = reshape(output_layer(model, name + ".location", features, targets), shape);

  Value log_scale =
      model.random(name + ".log_scale", Normal(-1, 2), shape, {.mean = -1, .spread = 0});
  if (likelihood != Likelihood::normal) {
    const Value flat = flatten(features);
    const Value slopes =
        weights(model, name + ".log_scale", {flat.shape()[0], targets}, 0.5, output_start_scale);
    log_scale = log_scale + reshape(matmul(flat, slopes), shape);
  }
  // float32 cannot place a standardised target more finely than this floor.
  const Value scale = exp(log_scale) + 1e-6;
  if (likelihood != Likelihood::student_t) return model.random(name, Normal(location, scale));
  return model.random(name, StudentT(degrees_of_freedom(model, name, shape), location, scale));
}

}  // namespace dubito::nn
