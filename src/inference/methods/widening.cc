#include "inference/methods/widening.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/pick_rows.h"
#include "dubito/ops.h"
#include "inference/inner_draws.h"
#include "ops/special_functions.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/likelihoods/warped_draws.h"

namespace dubito {
namespace {

/// How far one draw, or one component of its mixture, is from one target.
struct Miss {
  // The ends of z. They differ only for a mixture's target at a bound, on a grid or censored.
  double lower = 0;
  double upper = 0;
  double log_scale = 0;
  double log_weight = 0;
  double freedom = 0;  ///< nu, or 0 for a Normal.

  /// With the scale widened by f: the log density, but for terms that a row's misses share, and
  /// the expected w z^2, where w = (nu + 1) / (nu + z^2 / f^2), or 1 for a Normal.
  [[nodiscard]] std::pair<double, double> under(double variance) const {
    if (lower < upper) {
      const double factor = std::sqrt(variance);
      const double log_mass = log_normal_mass(lower / factor, upper / factor);
      const auto edge = [&](double z) {
        return z * std::exp(-z * z / 2 - log_mass) / std::sqrt(2 * std::numbers::pi);
      };
      return {log_weight + log_mass, variance * (1 + edge(lower / factor) - edge(upper / factor))};
    }
    const double square = lower * lower;
    if (freedom == 0) return {log_weight - log_scale - square / variance / 2, square};
    return {-log_scale - (freedom + 1) / 2 * std::log1p(square / variance / freedom),
            (freedom + 1) / (freedom + square / variance) * square};
  }
};

/// For each left-out row, those of each draw of its chain.
using Misses = std::vector<std::vector<Miss>>;

/// Expectation-maximisation: f^2 = mean of w z^2. A row's draws share it by their densities, since
/// their nu hardly differ.
double likeliest_factor(const Misses& misses) {
  double variance = 1;
  std::vector<std::pair<double, double>> terms;
  for (int round = 0; round < 50; ++round) {
    double total = 0;
    for (const std::vector<Miss>& row : misses) {
      terms.clear();
      for (const Miss& miss : row) terms.push_back(miss.under(variance));
      const double peak = std::ranges::max(terms).first;
      double shares = 0;
      double squares = 0;
      for (const auto& [log_density, square] : terms) {
        const double share = std::exp(log_density - peak);
        shares += share;
        if (share > 0) squares += share * square;
      }
      total += squares / shares;
    }
    variance = total / static_cast<double>(misses.size());
  }
  return std::sqrt(variance);
}

/// The posterior of one of `chains` alone.
Posterior lone_chain(PosteriorContents contents, Index chain, Index chains) {
  const Index each = contents.stored_rows() / chains;
  for (auto& [name, column] : contents.table) column = column.rows(chain * each, each);
  contents.record.chains = 1;
  return PosteriorContents::wrap(std::move(contents));
}

/// What ends the name of each component's scale. Empty if the outcome has none to widen.
std::vector<std::string> component_suffixes(const Outcome& outcome) {
  if (outcome.parameters.contains("location")) return {""};
  std::vector<std::string> suffixes;
  for (Index k = 1; outcome.family == "fitted-mixture" && k <= WarpedDraws::components; ++k)
    suffixes.push_back(std::to_string(k));
  return suffixes;
}

/// Adds to the misses of each element of a row.
void add_misses(const Predictive& predictive, const std::vector<std::string>& suffixes,
                const Tensor& targets, std::vector<Misses>& misses) {
  const auto find = [&](const std::string& name) {
    const auto found = predictive.parameters.find(name);
    return [tensor = found == predictive.parameters.end() ? nullptr : &found->second](Index at) {
      return tensor == nullptr ? 0 : (*tensor)[at];
    };
  };
  const bool is_mixture = suffixes.size() > 1;
  const auto location = find(is_mixture ? "latent_location" : "location");
  const auto freedom = find("degrees_of_freedom");
  const auto lower = find("target_lower");
  const auto upper = find("target_upper");
  std::vector<std::array<decltype(find("")), 3>> components;
  components.reserve(suffixes.size());
  for (const std::string& k : suffixes)
    components.push_back({find("offset" + k), find("scale" + k), find("logit" + k)});

  const Index width = std::ssize(misses);
  const Index draws = predictive.parameters.at("scale" + suffixes[0]).shape()[1];
  for (Index i = 0; i < targets.size(); ++i) {
    std::vector<Miss> row;
    for (Index draw = 0; draw < draws; ++draw) {
      const Index at = (i / width * draws + draw) * width + i % width;
      const bool is_exact = !is_mixture || upper(at) - lower(at) > 1.5 * ObservedTarget::open_end;
      double weights = 0;
      for (const auto& [offset, scale, logit] : components) weights += std::exp(logit(at));
      for (const auto& [offset, scale, logit] : components) {
        const double centre = location(at) + offset(at);
        row.push_back({.lower = ((is_exact ? targets[i] : lower(at)) - centre) / scale(at),
                       .upper = ((is_exact ? targets[i] : upper(at)) - centre) / scale(at),
                       .log_scale = std::log(scale(at)),
                       .log_weight = logit(at) - std::log(weights),
                       .freedom = freedom(at)});
      }
    }
    // The middle component may be a spike on one value, whose rows say nothing of the noise.
    if (!is_mixture || std::abs(row[1].lower) > 0.003) misses[i % width].push_back(std::move(row));
  }
}

}  // namespace

void widen_to_fit(PosteriorContents& contents, const Data& data,
                  const std::vector<std::vector<Index>>& left_out, DrawOptions options) {
  if (!contents.outcome) return;
  const std::vector<std::string> suffixes = component_suffixes(*contents.outcome);
  if (suffixes.empty()) return;
  auto& parameters = contents.outcome->parameters;
  const Shape shape = parameters.at("scale" + suffixes[0]).shape();
  std::vector<Misses> misses(element_count(shape));
  for (Index chain = 0; chain < std::ssize(left_out); ++chain) {
    if (left_out[chain].empty()) continue;
    Data held_out;
    for (const auto& [name, tensor] : data) {
      const bool per_row = !tensor.shape().empty() && tensor.shape()[0] == contents.record.rows;
      if (per_row) held_out.emplace(name, pick_rows(tensor, left_out[chain]));
    }
    const Tensor& targets = held_out.at(contents.outcome->site);
    const Index chains = std::ssize(left_out);
    const Index most_misses =
        100'000 / std::ssize(suffixes);  // Fewer draws only err on the wide side.
    options.draws =
        std::clamp<Index>(most_misses / targets.size(), 1, contents.draw_count({}) / chains);
    add_misses(lone_chain(contents, chain, chains).predict(held_out, options), suffixes, targets,
               misses);
  }
  std::vector<double> factors;
  factors.reserve(misses.size());
  for (const Misses& element : misses) {
    const double factor = likeliest_factor(element);
    // A few lucky rows are no reason to narrow it.
    factors.push_back(std::isfinite(factor) ? std::max(factor, 1.0) : 1);
  }
  for (const std::string& k : suffixes)
    parameters.at("scale" + k) = Value(Tensor(shape, factors)) * parameters.at("scale" + k);
}

void widen_at_end(Recipe& recipe, const Request& request) {
  if (recipe.validation_rows == 0) return;
  std::vector<std::vector<Index>> left_out(recipe.chains);
  for (Index chain = 0; chain < recipe.chains; ++chain) {
    left_out[chain] =
        chain_rows(recipe, request.traits.rows, chain_key(request.options, chain)).validation;
  }
  recipe.finish = [left_out](PosteriorContents& contents, const Request& asked) {
    widen_to_fit(contents, asked.data, left_out, inner_draws(asked.options));
  };
}

}  // namespace dubito
