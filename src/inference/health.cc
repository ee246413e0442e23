// The checks that need only a sampler's draws and readings.

#include "inference/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/shape.h"
#include "core/text.h"
#include "criticism/mixing.h"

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

void check_latents(const FinishedFit& fit, Health& health) {
  constexpr Index most_elements = 128;
  const Index count = fit.contents.stored_rows();
  const Index stride = divide_up(fit.request.traits.parameters, most_elements);
  MixingMeter meter(fit.recipe.chains, std::ssize(fit.recipe.kept));
  Mixing worst{.r_hat = 0, .ess = std::numeric_limits<double>::infinity()};
  std::string worst_site;
  std::vector<double> series(count);
  for (const auto& [name, draws] : fit.contents.table) {
    const Index size = draws.size() / count;
    for (Index element = 0; element < size; element += stride) {
      for (Index i = 0; i < count; ++i) series[i] = draws[i * size + element];
      const Mixing mixing = meter.measure(series);
      if (mixing.r_hat > worst.r_hat) worst_site = name.substr(0, name.find(':'));
      worst = {.r_hat = std::max(worst.r_hat, mixing.r_hat),
               .ess = std::min(worst.ess, mixing.ess)};
    }
  }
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

void check_trajectories(const FinishedFit& fit, Health& health) {
  Readings all;
  for (const Readings& chain : fit.readings) {
    all.trajectories += chain.trajectories;
    all.divergences += chain.divergences;
    all.depth_limited += chain.depth_limited;
    all.acceptance += chain.acceptance;
    all.rounding = std::max(all.rounding, chain.rounding);
  }
  if (all.trajectories == 0) return;
  const auto count = static_cast<double>(all.trajectories);
  const auto& options = fit.recipe.options;
  health.divergences = all.divergences;
  health.acceptance = all.acceptance / count;
  if (options.contains("depth")) {
    health.depth_limit_share = static_cast<double>(all.depth_limited) / count;
  }

  if (*health.divergences > (fit.is_network() ? 0.1 * count : 0)) {
    health.warnings.push_back(fmt::format(
        "{} of {} diverged, so part of the posterior may be missed. Try an acceptance above {:g}, "
        "or write hierarchical sites in non-centred form.",
        all.divergences, counted(all.trajectories, "step"), options.at("acceptance")));
  } else if (*health.acceptance < options.at("acceptance") / 3) {
    health.warnings.push_back(fmt::format(
        "the acceptance rate is only {:.2f}. Try a longer warm-up.", *health.acceptance));
  }
  if (!fit.is_network() && health.depth_limit_share > 0.25) {
    health.warnings.push_back(fmt::format(
        "{:.0f}% of the steps stopped at the depth limit, which slows mixing. Try a depth above "
        "{:g}, or centre and scale the inputs.",
        100 * *health.depth_limit_share, options.at("depth")));
  }
  if (all.rounding > 0.1) {
    health.warnings.push_back(fmt::format(
        "the log density is so large that it is rounded by {:.2g}, which blurs the choice of each "
        "draw. Try precision float64, or give the data as rows.",
        all.rounding));
  }
}

void check_temperature(const FinishedFit& fit, Health& health) {
  constexpr Index fewest_readings = 20;
  const bool kinetic = !fit.readings[0].kinetic.empty();
  std::vector<double> all;
  for (const Readings& chain : fit.readings) {
    const std::vector<double>& readings = kinetic ? chain.kinetic : chain.configurational;
    all.insert(all.end(), readings.begin(), readings.end());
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

}  // namespace

bool FinishedFit::is_network() const {
  const auto is_bias = [](const Site& site) { return site.name.ends_with(".bias"); };
  return request.traits.parameters > 100 ||
         std::ranges::count_if(request.model.sites(), is_bias) > 1;
}

Health assess(const FinishedFit& fit) {
  Health health;
  if (fit.contents.outcome) assess_predictions(fit, health);
  if (fit.samples()) check_movement(fit, health);
  if (std::ssize(fit.recipe.kept) >= MixingMeter::fewest_draws && !health.prediction_r_hat) {
    check_latents(fit, health);
  }
  if (fit.contents.draw_count({}) == 1 && fit.contents.record.method != "map") {
    health.warnings.emplace_back(
        "the posterior is one draw, so it shows no epistemic uncertainty. Raise keep or chains.");
  }
  check_trajectories(fit, health);
  check_temperature(fit, health);
  return health;
}

}  // namespace dubito
