#include "nn/heads.h"

#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/ops.h"
#include "nn/layers.h"
#include "posterior/fitting_family.h"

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

Value class_head(Model& model, const std::string& name, const Value& features, Index classes,
                 const std::optional<Value>& effect) {
  if (classes < 2) fail("site \"{}\": has {} classes, but needs at least 2.", name, classes);
  const Value logits = output_layer(model, name + ".logits", features, classes);
  return model.random(name, Categorical(effect ? logits + *effect : logits));
}

Value classification_head(Model& model, const std::string& name, const Value& features,
                          Index classes) {
  return class_head(model, name, features, classes, std::nullopt);
}

Value likelihood_head(Model& model, const std::string& name, const Value& features,
                      const LikelihoodSpec& likelihood, const HeadOptions& options) {
  const Index targets = std::ssize(options.targets);
  const Shape shape = targets == 1 ? Shape{} : Shape{targets};
  bool is_held = false;
  const auto slopes = [&](const std::string& part, Index count, double prior_scale) {
    const Value flat = flatten(features);
    const double unit = 1 / std::sqrt(static_cast<double>(flat.shape()[0]));
    const Value all = matmul(
        flat, model.random(name + '.' + part + ".weight", Normal(0, prior_scale * unit),
                           {flat.shape()[0], count * targets},
                           {.spread = output_start_scale * unit, .held_in_warmup = is_held}));
    std::vector<Value> each;
    for (Index k = 0; k < count; ++k) {
      each.push_back(reshape(count == 1 ? all : slice(all, k * targets, targets), shape));
    }
    return each;
  };
  const auto shared = [&](const std::string& part, double mean, double sd, double start) {
    return model.random(name + '.' + part, Normal(mean, sd), shape,
                        {.mean = start, .spread = 0, .held_in_warmup = is_held});
  };
  const auto constant = [&](const std::string& key) -> std::optional<Value> {
    std::vector<double> values;
    for (const TargetEncoding& target : options.targets) {
      if (!target.constants.contains(key)) return std::nullopt;
      values.push_back(target.constants.at(key));
    }
    return Value(Tensor(shape, std::move(values)));
  };

  Value location = reshape(output_layer(model, name + ".location", features, targets), shape);
  if (options.effect) location = location + *options.effect;
  if (options.log_exposure) location = location + *options.log_exposure;
  const Head head{location, options.log_exposure.value_or(0), slopes,
                  shared,   [&] { is_held = true; },          constant};
  return model.random(
      name, fitting_distribution(likelihood, likelihood.build(head), options.observations));
}

Value regression_head(Model& model, const std::string& name, const Value& features,
                      Likelihood likelihood, Index targets) {
  if (targets < 1) fail("site \"{}\": has {} targets, but needs at least 1.", name, targets);
  const std::vector<TargetEncoding> standardised(targets);
  return likelihood_head(model, name, features, likelihood_named(word_for(likelihood)),
                         {.targets = standardised});
}

// The spread stays at its start through warm-up, so that the effects get their turn before the
// network learns the units by heart.
Value unit_effect(Model& model, const Value& unit, Index units, const Shape& shape) {
  const Value log_spread = model.random("unit.log_spread", Normal(-1, 2), shape,
                                        {.mean = -0.5, .spread = 0, .held_in_warmup = true});
  const Value effects =
      model.random("unit.effect", Normal(0, 1), concatenated({units}, shape), {.spread = 0.01});
  return gather(exp(log_spread) * effects, unit);
}

}  // namespace dubito::nn
