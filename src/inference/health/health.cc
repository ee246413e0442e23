// The checks that need only a sampler's draws and readings.

#include "inference/health/health.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/shape.h"
#include "core/text.h"
#include "criticism/chains/mixing.h"
#include "distributions/family.h"
#include "inference/methods/methods.h"
#include "model/gaps.h"

namespace dubito {
namespace {

void check_movement(const FinishedFit& fit, Health& health) {
  const Index keep = std::ssize(fit.recipe.kept);
  Index stuck = 0;
  for (Index first = 0; first < fit.recipe.chains * keep; first += keep) {
    const bool still = std::ranges::all_of(fit.contents.table, [&](const auto& entry) {
      const std::span<const std::byte> bytes = entry.second.rows(first, keep).bytes();
      const Index width = std::ssize(bytes) / keep;
      return std::equal(bytes.begin() + width, bytes.end(), bytes.begin());
    });
    stuck += still ? 1 : 0;
  }
  if (stuck == 0) return;
  health.warnings.push_back(fmt::format(
      "the draws never move in {} of {}, so they show no uncertainty. Try {}.", stuck,
      counted(fit.recipe.chains, "chain"),
      fit.recipe.options.contains("rate") ? "a higher rate or temperature" : "a longer warm-up"));
}

/// The others follow an optimiser, and have no reason to mix.
bool is_sampled(const FinishedFit& fit, const Parameter& parameter) {
  return std::ranges::any_of(fit.recipe.parts(), [&](const Recipe& block) {
    return block.sampling && block.moves(parameter);
  });
}

/// A discrete element that always takes one value is merely certain.
bool is_certain(const FinishedFit& fit, const Parameter& parameter, std::span<const double> draws) {
  const Site& site = *std::ranges::find(fit.request.model.sites(), parameter.site, &Site::name);
  return is_discrete(site.distribution.support()) &&
         std::ranges::count(draws, draws[0]) == std::ssize(draws);
}

void check_latents(const FinishedFit& fit, Health& health) {
  constexpr Index most_elements = 128;
  const Index count = fit.contents.stored_rows();
  MixingMeter meter(fit.recipe.chains, std::ssize(fit.recipe.kept));
  Mixing worst{.r_hat = 0, .ess = std::numeric_limits<double>::infinity()};
  std::string worst_site;
  std::vector<double> series(count);
  for (const auto& [name, draws] : fit.contents.table) {
    const Parameter& parameter = *std::ranges::find(fit.joint.parameters, name, &Parameter::name);
    if (!is_sampled(fit, parameter)) continue;
    const Index size = draws.size() / count;
    const Index stride =
        divide_up(parameter.by_row ? size : fit.request.traits.parameters, most_elements);
    for (Index element = 0; element < size; element += stride) {
      for (Index i = 0; i < count; ++i) series[i] = draws[i * size + element];
      if (is_certain(fit, parameter, series)) continue;
      const Mixing mixing = meter.measure(series);
      if (mixing.r_hat > worst.r_hat) worst_site = parameter.site;
      worst = {.r_hat = std::max(worst.r_hat, mixing.r_hat),
               .ess = std::min(worst.ess, mixing.ess)};
    }
  }
  if (worst_site.empty()) return;
  health.latent_r_hat = worst.r_hat;
  health.latent_ess = worst.ess;

  // Even independent draws exceed 1 by a chi-squared over their number.
  const auto draws = static_cast<double>(count);
  if (worst.r_hat > 1.01 + 20 / draws) {
    health.warnings.push_back(fmt::format(
        "the draws of {} have not mixed: R-hat is {:.3f}. Try more steps; if it stays high, the "
        "posterior has several modes.",
        in_quotes(worst_site), worst.r_hat));
  } else if (worst.ess < std::min(100.0, draws / 10)) {
    health.warnings.push_back(
        fmt::format("{} are worth only {:.0f} independent ones. Try more steps.",
                    counted(count, "draw"), worst.ess));
  }
}

SamplerStatistics pooled(std::span<const SamplerStatistics> chains) {
  SamplerStatistics all;
  for (const SamplerStatistics& chain : chains) {
    all.trajectories += chain.trajectories;
    all.divergences += chain.divergences;
    all.depth_limited += chain.depth_limited;
    all.proposals += chain.proposals;
    all.acceptance += chain.acceptance;
    all.unadjusted_steps += chain.unadjusted_steps;
    all.energy_error += chain.energy_error;
    all.rounding = std::max(all.rounding, chain.rounding);
  }
  return all;
}

void check_trajectories(const FinishedFit& fit, const SamplerStatistics& all, Health& health) {
  const auto count = static_cast<double>(all.trajectories);
  const auto& options = fit.recipe.options;
  const double acceptance = all.acceptance / count;
  health.divergences = health.divergences.value_or(0) + static_cast<double>(all.divergences);
  health.acceptance = std::min(health.acceptance.value_or(acceptance), acceptance);
  if (method_traits(fit.recipe.name).limits_depth) {
    health.depth_limit_share = static_cast<double>(all.depth_limited) / count;
  }

  if (static_cast<double>(all.divergences) > (fit.is_network() ? 0.1 * count : 0)) {
    health.warnings.push_back(fmt::format(
        "{} of {} diverged, so part of the posterior may be missed. Try an acceptance above {:g}, "
        "or the hierarchy non-centred.",
        all.divergences, counted(all.trajectories, "step"), options.at("acceptance")));
  } else if (acceptance < options.at("acceptance") / 3) {
    health.warnings.push_back(
        fmt::format("the acceptance rate is only {:.2f}. Try a longer warm-up.", acceptance));
  }
  if (!fit.is_network() && method_traits(fit.recipe.name).limits_depth &&
      health.depth_limit_share > 0.25) {
    health.warnings.push_back(fmt::format(
        "{:.0f}% of the steps stopped at the depth limit, which slows mixing. Try a depth above "
        "{:g}, or centre and scale the inputs.",
        100 * *health.depth_limit_share, options.at("depth")));
  }
}

void check_proposals(const FinishedFit& fit, const SamplerStatistics& all, Health& health) {
  const double acceptance = all.acceptance / static_cast<double>(all.proposals);
  health.acceptance = std::min(health.acceptance.value_or(acceptance), acceptance);
  if (acceptance >= 0.02) return;
  health.warnings.push_back(fmt::format(
      "{} accepts only {:.2g}% of its proposals. Try smaller ones, or a longer warm-up.",
      fit.recipe.name, 100 * acceptance));
}

/// Nothing corrects such a sampler, so steps that err by far more than was asked bias its draws.
void check_energy(const FinishedFit& fit, const SamplerStatistics& all, Health& health) {
  const auto count = static_cast<double>(all.unadjusted_steps);
  const double error = all.energy_error / count;
  const double asked = fit.recipe.options.at("energy-error");
  health.divergences = health.divergences.value_or(0) + static_cast<double>(all.divergences);
  health.energy_error = std::max(health.energy_error.value_or(error), error);
  if (static_cast<double>(all.divergences) > (fit.is_network() ? 0.01 * count : 0)) {
    health.warnings.push_back(fmt::format(
        "{} of {} diverged, so part of the posterior may be missed. Try an energy-error below "
        "{:g}, or nuts.",
        all.divergences, counted(all.unadjusted_steps, "step"), asked));
  } else if (error > 100 * asked) {
    health.warnings.push_back(fmt::format(
        "the energy's error is {:.2g}, not {:g}: the step is too long for part of the posterior, "
        "which biases the draws. Try a longer warm-up, or nuts.",
        error, asked));
  }
}

void check_temperature(const FinishedFit& fit, Health& health) {
  constexpr Index fewest_readings = 20;
  const bool kinetic = !fit.statistics[0].kinetic.empty();
  std::vector<double> all;
  for (const SamplerStatistics& chain : fit.statistics) {
    const std::vector<double>& statistics = kinetic ? chain.kinetic : chain.configurational;
    all.insert(all.end(), statistics.begin(), statistics.end());
  }
  if (std::ssize(all) < fewest_readings) return;
  const auto count = static_cast<double>(all.size());
  const double mean = std::accumulate(all.begin(), all.end(), 0.0) / count;
  double variance = 0;
  for (const double reading : all) variance += (reading - mean) * (reading - mean) / (count - 1);
  const double effective = std::min(MixingMeter(1, std::ssize(all)).measure(all).ess, count);
  const double error = std::sqrt(variance / effective);
  (kinetic ? health.kinetic_temperature : health.configurational_temperature) = mean;
  health.temperature_error = error;

  // A batch's noise heats a chain more as the rows grow, and sound fits to large tables read 2
  // or 3.
  const double asked = fit.recipe.temperature;
  if (mean - 3 * error > 10 * std::max(asked, 1.0)) {
    health.warnings.push_back(fmt::format(
        "the sampler ran at a temperature of {:.3g}, not {:g}, so its draws are too noisy. Try a "
        "rate below {:g}, or a larger batch.",
        mean, asked, fit.recipe.options.at("rate")));
  }
}

/// A prediction draws the observed sites, and a new row's own latents, from their distributions.
void check_factors(const FinishedFit& fit, Health& health) {
  if (!fit.contents.outcome) return;
  const Model& model = fit.request.model;
  for (const Site& site : model.sites()) {
    if (!fit.request.data.contains(site.name) && !site.value.per_row()) continue;
    for (const auto& [name, value] : model.factors()) {
      if (!depends_on({&value, 1}, site)) continue;
      health.warnings.push_back(
          fmt::format("the factor {} changes the distribution of {}. The draws allow for that, but "
                      "predictions do not.",
                      in_quotes(name), in_quotes(site.name)));
    }
  }
}

/// `fit` has the recipe and the readings of one block. Among blocks, the worst measure stands.
void check_sampler(const FinishedFit& fit, Health& health) {
  const SamplerStatistics all = pooled(fit.statistics);
  if (all.trajectories > 0) check_trajectories(fit, all, health);
  if (all.proposals > 0) check_proposals(fit, all, health);
  if (all.unadjusted_steps > 0) check_energy(fit, all, health);
  if (all.rounding > 0.1) {
    health.warnings.push_back(fmt::format(
        "the log density is so large that it is rounded by {:.2g}, which blurs the choice of each "
        "draw. Try precision float64, or give the data as rows.",
        all.rounding));
  }
  check_temperature(fit, health);
}

}  // namespace

bool FinishedFit::is_network() const {
  const auto is_bias = [](const Site& site) { return site.name.ends_with(".bias"); };
  return (request.traits.layered && (request.traits.parameters > 100 || request.traits.trained)) ||
         std::ranges::count_if(request.model.sites(), is_bias) > 1;
}

Health assess(const FinishedFit& fit) {
  Health health;
  // A few draws of a row's latents from their priors say little about its likelihood.
  if (fit.contents.outcome && fit.joint.rows > 0 && fit.contents.fresh_draws.empty() &&
      !fit.recipe.ignores_likelihood()) {
    assess_predictions(fit, health);
  }
  check_factors(fit, health);
  if (fit.samples()) check_movement(fit, health);
  if (std::ssize(fit.recipe.kept) >= MixingMeter::fewest_draws && !health.prediction_r_hat) {
    check_latents(fit, health);
  }
  if (fit.contents.draw_count({}) == 1 && !fit.recipe.is_point) {
    health.warnings.emplace_back(
        "the posterior is one draw, so it shows no epistemic uncertainty. Raise keep or chains.");
  }
  std::span<const SamplerStatistics> statistics = fit.statistics;
  for (const Recipe& block : fit.recipe.parts()) {
    check_sampler({fit.request, block, fit.joint, fit.contents, statistics.first(block.chains)},
                  health);
    statistics = statistics.subspan(block.chains);
  }
  return health;
}

}  // namespace dubito
