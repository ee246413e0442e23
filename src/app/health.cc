#include "app/health.h"

#include <fmt/core.h>

#include <cmath>

#include "app/describe.h"
#include "core/shape.h"

namespace dubito {

void rescale_health(PosteriorContents& contents) {
  if (contents.encoding->classifies()) return;
  // A density is divided by the scale of each target.
  const Shape shape = concatenated({1, 1}, contents.outcome->parameters.at("scale").shape());
  const Tensor ones(shape, std::vector(element_count(shape), 1.0));
  const Tensor scales =
      in_target_units(*contents.encoding, {.family = "normal", .parameters = {{"scale", ones}}})
          .parameters.at("scale");
  for (Health::Measure* nll : {&contents.health->nll, &contents.health->baseline_nll}) {
    for (Index i = 0; i < scales.size() && *nll; ++i) **nll += std::log(scales[i]);
  }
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
