#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/fail.h"
#include "posterior/health.h"

/// Health as one JSON object, for any of nlohmann's Json types. JSON has no number that is not
/// finite, so those are the strings "inf", "-inf" and "nan".
namespace dubito {

inline constexpr auto health_keys =
    std::to_array<std::pair<const char*, Health::Measure Health::*>>(
        {{"nll", &Health::nll},
         {"baseline_nll", &Health::baseline_nll},
         {"latent_r_hat", &Health::latent_r_hat},
         {"latent_ess", &Health::latent_ess},
         {"prediction_r_hat", &Health::prediction_r_hat},
         {"prediction_ess", &Health::prediction_ess},
         {"divergences", &Health::divergences},
         {"acceptance", &Health::acceptance},
         {"depth_limit_share", &Health::depth_limit_share},
         {"energy_error", &Health::energy_error},
         {"kinetic_temperature", &Health::kinetic_temperature},
         {"configurational_temperature", &Health::configurational_temperature},
         {"temperature_error", &Health::temperature_error},
         {"collapsed", &Health::collapsed}});

template <class Json>
Json health_to_json(const Health& health) {
  Json json;
  for (const auto& [key, measure] : health_keys) {
    if (!(health.*measure)) continue;
    const double value = *(health.*measure);
    if (!std::isfinite(value)) {
      json[key] = std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
    } else if (value == std::floor(value) && std::abs(value) < 1e15) {
      json[key] = static_cast<std::int64_t>(value);
    } else {
      json[key] = value;
    }
  }
  json["warnings"] = health.warnings;
  return json;
}

/// Ignores keys that it does not know.
template <class Json>
Health health_from_json(const Json& json) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Health health;
  json.at("warnings").get_to(health.warnings);
  for (const auto& [key, measure] : health_keys) {
    if (!json.contains(key)) continue;
    const Json& value = json.at(key);
    if (value.is_number()) {
      health.*measure = value.template get<double>();
    } else if (value == "inf" || value == "-inf") {
      health.*measure = value == "inf" ? infinity : -infinity;
    } else if (value == "nan") {
      health.*measure = std::numeric_limits<double>::quiet_NaN();
    } else {
      fail("its health gives \"{}\" as something other than a number.", key);
    }
  }
  return health;
}

}  // namespace dubito
