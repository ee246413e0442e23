#include "predictive/site_elements.h"

#include <algorithm>

#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "distributions/outcome.h"
#include "graph/leaves.h"
#include "ops/compute.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/parameters.h"

namespace dubito {
namespace {

/// What follows [rows, draws] in the shape of a parameter, if it is there.
Shape own_axes(const Predictive& predictive, const std::string& name) {
  const auto found = predictive.parameters.find(name);
  if (found == predictive.parameters.end() || found->second.shape().size() < 2) return {};
  return {found->second.shape().begin() + 2, found->second.shape().end()};
}

/// Reads a tensor as [rows, first, second, rest...], and gives [rows, second, first, rest...].
Tensor with_axes_swapped(const Tensor& tensor, Index rows, Index first, Index second,
                         const Shape& rest) {
  Tensor lines = reshaped(tensor, concatenated({rows * first * second}, rest));
  if (first == 1 || second == 1) return lines;
  std::vector<Index> order(rows * first * second);
  for (Index i = 0; i < std::ssize(order); ++i) {
    order[i] = (i / first / second * first + i % first) * second + i / first % second;
  }
  return pick_rows(lines, order);
}

}  // namespace

Distribution distribution_over(
    const Predictive& predictive,
    const std::function<Value(const std::string& name, const Tensor& parameter)>& stand_in) {
  if (predictive.parameters.empty()) fail("the predictive has no parameters.");
  const Shape& first = predictive.parameters.begin()->second.shape();
  NamedParameters parameters;
  for (const auto& [name, tensor] : predictive.parameters) {
    const Shape& shape = tensor.shape();
    if (shape.size() < 2 || shape[0] != first[0] || shape[1] != first[1]) {
      fail("the parameter \"{}\" has shape {}, but all must start with the same [rows, draws].",
           name, to_string(shape));
    }
    parameters.emplace(name, stand_in(name, tensor));
  }
  return distribution_named(predictive.family, parameters);
}

Shape SiteShape::whole() const { return concatenated(batch, event); }

SiteShape site_shape(const Predictive& predictive) {
  if (const LikelihoodSpec* likelihood = likelihood_of(predictive)) {
    return {own_axes(predictive, likelihood->parameters[0].name)};
  }
  if (predictive.family == "categorical") {
    Shape shape = own_axes(predictive, "logits");
    if (!shape.empty()) shape.pop_back();
    return {shape};
  }
  const Distribution distribution =
      distribution_over(predictive, [&](const std::string& name, const Tensor& /*parameter*/) {
        return variable(name, {.shape = own_axes(predictive, name), .per_row = true});
      });
  SiteShape shape{draw_type(distribution).shape, event_shape(distribution)};
  shape.batch.resize(shape.batch.size() - shape.event.size());
  return shape;
}

Index target_count(const Predictive& predictive) {
  return element_count(site_shape(predictive).whole());
}

Predictive elements_as_rows(Predictive predictive) {
  const Shape batch = site_shape(predictive).batch;
  if (batch.empty()) return predictive;
  const Index count = element_count(batch);
  for (auto& [name, tensor] : predictive.parameters) {
    Shape rest = own_axes(predictive, name);
    if (rest.size() < batch.size() || !std::equal(batch.begin(), batch.end(), rest.begin())) {
      fail("the parameter \"{}\" has shape {}, but [rows, draws] must be followed by {}.", name,
           to_string(tensor.shape()), to_string(batch));
    }
    rest.erase(rest.begin(), rest.begin() + std::ssize(batch));
    const Index rows = tensor.shape()[0];
    const Index draws = tensor.shape()[1];
    tensor = reshaped(with_axes_swapped(tensor, rows, draws, count, rest),
                      concatenated({rows * count, draws}, rest));
  }
  return {predictive.family, std::move(predictive.parameters)};
}

bool predicts_classes(std::string_view family) {
  return family == "categorical" || family == "bernoulli";
}

Tensor class_logits(const Predictive& predictive) {
  if (!predicts_classes(predictive.family)) {
    fail("class measures need a categorical or bernoulli predictive, but this one is \"{}\".",
         predictive.family);
  }
  const Predictive flat = elements_as_rows({predictive.family, predictive.parameters});
  if (flat.family == "categorical") {
    return parameter_of(flat, "logits", {"rows", "draws", "classes"});
  }
  const Tensor& log_odds = parameter_of(flat, "logit", {"rows", "draws"});
  std::vector<double> logits;
  logits.reserve(2 * log_odds.size());
  // The greater of each pair is 0, so that infinite odds are sound.
  for (Index i = 0, size = log_odds.size(); i < size; ++i) {
    logits.insert(logits.end(), {std::min(-log_odds[i], 0.0), std::min(log_odds[i], 0.0)});
  }
  return {concatenated(log_odds.shape(), Shape{2}), std::move(logits)};
}

Predictive with_class_logits(Predictive predictive, const Tensor& logits) {
  const bool is_binary = predictive.family == "bernoulli";
  const Index count = target_count(predictive);
  Tensor& own = predictive.parameters.at(is_binary ? "logit" : "logits");
  Tensor lines =
      with_axes_swapped(logits, own.shape()[0], count, own.shape()[1], {logits.shape().back()});
  if (is_binary) {
    std::vector<double> log_odds(own.size());
    for (Index i = 0; i < std::ssize(log_odds); ++i) log_odds[i] = lines[2 * i + 1] - lines[2 * i];
    lines = Tensor(own.shape(), std::move(log_odds));
  }
  own = reshaped(lines, own.shape());
  return predictive;
}

}  // namespace dubito
