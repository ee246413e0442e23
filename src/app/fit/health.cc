#include "app/fit/health.h"

#include <fmt/format.h>

#include <numbers>

#include "app/describe.h"
#include "core/shape.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {

void rescale_health(PosteriorContents& contents, std::span<const double> targets) {
  constexpr Index most_rows = 5'000;
  const Encoding& encoding = *contents.encoding;
  if (encoding.classifies()) return;
  // A density is divided by the slope of each target against what the graph saw.
  const LikelihoodSpec& likelihood = *likelihood_of(*contents.outcome);
  const Index width = std::ssize(encoding.targets);
  const Index rows = std::ssize(targets) / width;
  double total = 0;
  double count = 0;
  for (Index row = 0; row < rows; row += 1 + rows / most_rows, ++count) {
    for (Index k = 0; k < width; ++k)
      total += likelihood.observed(encoding.targets[k], targets[row * width + k], false).log_slope;
  }
  for (Health::Measure* nll : {&contents.health->nll, &contents.health->baseline_nll}) {
    if (*nll) **nll += total / count;
  }
}

void rescale_length(PosteriorContents& contents, std::span<const double> targets,
                    std::span<const double> weights) {
  const Encoding& encoding = *contents.encoding;
  if (!contents.description_length || encoding.classifies()) return;
  const LikelihoodSpec& likelihood = *likelihood_of(*contents.outcome);
  const std::size_t width = encoding.targets.size();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    contents.description_length->misfits +=
        std::numbers::log2e * (weights.empty() ? 1 : weights[i / width]) *
        likelihood.observed(encoding.targets[i % width], targets[i], false).log_slope;
  }
}

std::string describe_length(const DescriptionLength& bits) {
  return fmt::format(
      "{:.0f} bits: {:.0f} for the prior, {:.0f} for the weights, {:.0f} for the misfits",
      bits.total(), bits.prior, bits.weights, bits.misfits);
}

std::string describe_health(const Health& health) {
  std::vector<std::vector<std::string>> lines;
  const auto add = [&](const char* name, const char* pattern, Health::Measure first,
                       Health::Measure second = 0) {
    if (!first || !second) return false;
    lines.push_back({name, fmt::format(fmt::runtime(pattern), *first, *second)});
    return true;
  };
  if (!add("training NLL", "{:.3f}, against {:.3f} for a model that ignores the inputs", health.nll,
           health.baseline_nll)) {
    add("training NLL", "{:.3f}", health.nll);
  }
  add("mixing", "R-hat {:.3f}, {:.0f} effective draws (the worst latent)", health.latent_r_hat,
      health.latent_ess);
  add("mixing", "R-hat {:.3f}, {:.0f} effective draws (the median prediction)",
      health.prediction_r_hat, health.prediction_ess);
  add("trajectories", "{:.0f} diverged, acceptance {:.2f}", health.divergences, health.acceptance);
  add("steps", "{:.0f} diverged, energy error {:.2g}", health.divergences, health.energy_error);
  if (health.depth_limit_share) {
    add("depth limit", "reached in {:.0f}% of the steps", 100 * *health.depth_limit_share);
  }
  add("temperature", "{:.3f} (kinetic)", health.kinetic_temperature);
  add("temperature", "{:.2f} +/- {:.2f} (configurational)", health.configurational_temperature,
      health.temperature_error);
  lines.push_back(
      {"warnings", health.warnings.empty() ? "none" : std::to_string(health.warnings.size())});
  std::string text = "Health\n" + aligned(lines);
  text.pop_back();
  return text;
}

}  // namespace dubito
