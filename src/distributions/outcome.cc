#include "distributions/outcome.h"

#include <charconv>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "distributions/derived/derived.h"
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
                                             Implicit(0),
                                             LogNormal(0, 1),
                                             Exponential(1),
                                             Gamma(1, 1),
                                             InverseGamma(1, 1),
                                             Weibull(1, 1),
                                             Uniform(0, 1),
                                             Beta(1, 1),
                                             Dirichlet(pair),
                                             MultivariateNormal(0, identity_matrix(1)),
                                             Bernoulli(1),
                                             Binomial(1, 1),
                                             BetaBinomial(1, 1, 1),
                                             Multinomial(1, pair),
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

bool take_prefix(std::string_view& name, std::string_view prefix) {
  const bool found = name.starts_with(prefix);
  if (found) name.remove_prefix(prefix.size());
  return found;
}

/// 0 if there is none. A dash after it goes too.
Index take_number(std::string_view& name) {
  Index number = 0;
  name.remove_prefix(std::from_chars(name.begin(), name.end(), number).ptr - name.begin());
  take_prefix(name, "-");
  return number;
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
  constexpr std::size_t longest_name = 200;
  if (family.size() > longest_name) fail("no family has a name of {} characters.", family.size());
  std::string_view rest = family;
  const auto inner = [&] { return distribution_named(std::string(rest), parameters); };
  const auto own = [&](const std::string& name) { return named(parameters, name, family); };
  if (take_prefix(rest, "mixture-of-")) return Mixture(own("mixing_logits"), inner());
  if (take_prefix(rest, "zero-inflated-")) return ZeroInflated(sigmoid(own("zero_logit")), inner());
  if (take_prefix(rest, "truncated-")) {
    return truncated_to(inner(), own("truncation_lower"), own("truncation_upper"));
  }
  if (take_prefix(rest, "censored-")) {
    return Censored(inner(), own("censoring_lower"), own("censoring_upper"));
  }
  if (take_prefix(rest, "lkj-")) return with_parameters(LKJ(take_number(rest), 1), parameters);
  if (take_prefix(rest, "ordered-")) {
    const Index length = take_number(rest);
    const bool is_cut = take_prefix(rest, "truncated-");
    const Distribution each = is_cut ? Truncated(example_of(rest), {}) : example_of(rest);
    return with_parameters(Ordered(each, length), parameters);
  }
  return with_parameters(example_of(family), parameters);
}

}  // namespace dubito
