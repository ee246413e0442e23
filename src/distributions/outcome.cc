#include "distributions/outcome.h"

#include <charconv>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "distributions/family.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// One of each family that is not derived from another.
const std::vector<Distribution>& plain_distributions() {
  const Value pair = counting_numbers(2) + 1;
  static const std::vector<Distribution> all{Normal(0, 1),
                                             StudentT(1, 0, 1),
                                             Cauchy(0, 1),
                                             Laplace(0, 1),
                                             Flat(),
                                             HalfNormal(1),
                                             HalfStudentT(1, 1),
                                             HalfCauchy(1),
                                             HalfFlat(),
                                             LogNormal(0, 1),
                                             Exponential(1),
                                             Gamma(1, 1),
                                             InverseGamma(1, 1),
                                             Uniform(0, 1),
                                             Beta(1, 1),
                                             Dirichlet(pair),
                                             MultivariateNormal(0, identity_matrix(1)),
                                             Bernoulli(1),
                                             Binomial(1, 1),
                                             Poisson(1),
                                             NegativeBinomial(1, 1),
                                             Categorical(pair)};
  return all;
}

const Distribution& example_of(std::string_view family) {
  std::vector<std::string> known;
  for (const Distribution& distribution : plain_distributions()) {
    if (Family::of(distribution).name == family) return distribution;
    known.push_back(Family::of(distribution).name);
  }
  fail("there is no family \"{}\".{}", family, suggestion(family, known));
}

const Value& named(const NamedParameters& parameters, const std::string& name,
                   std::string_view family) {
  const auto found = parameters.find(name);
  if (found == parameters.end()) fail("a {} predictive needs the parameter \"{}\".", family, name);
  return found->second;
}

Distribution with_parameters(const Distribution& example, const NamedParameters& parameters) {
  const Family& family = Family::of(example);
  std::vector<Value> values;
  values.reserve(family.parameter_names.size());
  for (const std::string& name : family.parameter_names) {
    values.push_back(named(parameters, name, family.name));
  }
  return family.make(std::move(values));
}

}  // namespace

std::vector<Value> broadcast_parameters(const Distribution& distribution, const Shape& site) {
  const Shape batch(site.begin(), site.end() - std::ssize(event_shape(distribution)));
  std::vector<Value> result;
  for (const Value& parameter : Family::parameters_of(distribution)) {
    const auto axes = static_cast<std::size_t>(Family::of(distribution).axes_of(result.size()));
    result.push_back(
        broadcast_to(parameter, concatenated(batch, std::span(parameter.shape()).last(axes))));
  }
  return result;
}

NamedParameters outcome_parameters(const Distribution& distribution, const Shape& site) {
  NamedParameters parameters;
  for (const Value& value : broadcast_parameters(distribution, site)) {
    parameters.emplace(Family::of(distribution).parameter_names[parameters.size()], value);
  }
  return parameters;
}

Distribution distribution_named(const std::string& family, const NamedParameters& parameters) {
  constexpr std::string_view mixture = "mixture-of-";
  constexpr std::string_view ordered = "ordered-";
  const std::string_view name = family;
  if (name.starts_with(mixture)) {
    return Mixture(named(parameters, "mixing_logits", name),
                   with_parameters(example_of(name.substr(mixture.size())), parameters));
  }
  const std::size_t dash = name.find('-', ordered.size());
  if (name.starts_with(ordered) && dash != std::string_view::npos) {
    Index length = 0;
    std::from_chars(&name[ordered.size()], &name[dash], length);
    return with_parameters(Ordered(example_of(name.substr(dash + 1)), length), parameters);
  }
  return with_parameters(example_of(name), parameters);
}

}  // namespace dubito
