#include "predictive/likelihoods/likelihood.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {

// Files of draws hold a likelihood's position here, so a new one goes at the end.
const std::vector<LikelihoodSpec>& likelihoods() {
  static const std::vector<LikelihoodSpec> all{
      student_t_likelihood(), normal_varying_likelihood(), normal_likelihood(),
      mixture_likelihood(),   poisson_likelihood(),        negative_binomial_likelihood(),
      gamma_likelihood(),     log_normal_likelihood(),     tweedie_likelihood(),
      beta_likelihood(),      ordinal_likelihood()};
  return all;
}

std::vector<std::string> likelihood_words() {
  std::vector<std::string> words{"auto"};
  for (const LikelihoodSpec& spec : likelihoods()) words.push_back(spec.word);
  return words;
}

const LikelihoodSpec& likelihood_named(std::string_view word) {
  const auto found = std::ranges::find(likelihoods(), word, &LikelihoodSpec::word);
  if (found != likelihoods().end()) return *found;
  const std::vector<std::string> words = likelihood_words();
  fail("--likelihood is {}, but must be one of {}.{}", in_quotes(word), fmt::join(words, ", "),
       suggestion(word, words));
}

double LikelihoodParameter::in_units(double value, const Scaling& scaling) const {
  if (units == Units::none) return value;
  if (units == Units::log_scale) return value + std::log(scaling.scale);
  return value * scaling.scale + (units == Units::location ? scaling.centre : 0);
}

double LikelihoodParameter::constant_of(const TargetEncoding& target) const {
  const auto found = target.constants.find(name);
  return found == target.constants.end() ? *usual : found->second;
}

std::vector<LikelihoodParameter> LikelihoodSpec::layout(
    const std::function<bool(const std::string&)>& has) const {
  std::vector<LikelihoodParameter> all = parameters;
  for (Index i = 1; !numbered.empty() && has(numbered[0].name + std::to_string(i)); ++i) {
    for (const LikelihoodParameter& each : numbered)
      all.emplace_back(each).name += std::to_string(i);
  }
  return all;
}

ObservedTarget LikelihoodSpec::observed(const TargetEncoding& target, double y,
                                        bool censored) const {
  if (observe != nullptr) return observe(target, y, censored);
  if (graph_value != nullptr) return {.value = graph_value(target, y)};
  const auto [centre, scale] = target.scaling;
  return {.value = (y - centre) / scale, .log_slope = std::log(scale)};
}

void require_support(const TargetEncoding& target, std::span<const double> values,
                     std::string_view word, std::string_view needs, bool (*allows)(double)) {
  const auto refused = std::ranges::find_if_not(values, allows);
  if (refused == values.end()) return;
  fail("--likelihood {} needs {}, but the target {} holds {}. --likelihood auto takes any numbers.",
       word, needs, in_quotes(target.name), *refused);
}

void add_bounds(TargetEncoding& target, const TargetSupport& support) {
  if (std::isfinite(support.lowest)) target.constants["lowest"] = support.lowest;
  if (std::isfinite(support.highest)) target.constants["highest"] = support.highest;
}

Scaling scaling_by_mean(std::span<const double> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
  return {.scale = mean > 0 ? mean : 1};
}

}  // namespace dubito
