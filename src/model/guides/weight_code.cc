#include "model/guides/weight_code.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "model/guides/location_scale.h"
#include "model/guides/mean_field_guide.h"
#include "model/weight_layers.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// Gaussians over the components' means and log scales, and a Dirichlet over their proportions.
struct NoisyMixture {
  // They stay at their starts through warm-up, or they would close in on weights that have learnt
  // nothing yet.
  NoisyMixture(const std::string& site, Index count) {
    const auto declare = [&](const char* name, const std::vector<double>& start) {
      parameters.push_back(
          {site + ":code_" + name,
           {count},
           {.spread = 0, .held_in_warmup = true, .trained = Tensor({count}, start)}});
      return parameters.back().value();
    };
    const auto all = [&](double value) { return std::vector<double>(count, value); };
    std::vector<double> spaced(count);
    for (Index k = 0; k < count; ++k)
      spaced[k] = static_cast<double>(2 * k + 1 - count) / static_cast<double>(count);
    means = declare("mean", spaced);
    mean_log_noise = declare("mean_log_noise", all(-3));
    log_scales = declare("log_scale", all(0));
    scale_log_noise = declare("scale_log_noise", all(-3));
    counts = exp(declare("log_count", all(3)));
  }

  [[nodiscard]] Value log_proportions() const { return digamma(counts) - digamma(sum(counts)); }

  /// The KL divergence from Normal(0, 1), Normal(0, 2) and a uniform Dirichlet.
  [[nodiscard]] Value cost() const {
    const auto count = static_cast<double>(counts.shape()[0]);
    return kl_from_normal(means, mean_log_noise, {0, 1}) +
           kl_from_normal(log_scales, scale_log_noise, {0, 2}) + lgamma(sum(counts)) -
           lgamma(Value(count)) + sum((counts - 1) * log_proportions() - lgamma(counts));
  }

  /// Sending a weight by component k costs G_k, the KL divergence from it. Picking k at random and
  /// getting those bits back too leaves -log sum_k pi_k exp(-G_k). Here log pi_k and G_k are means
  /// over the mixture's noise.
  [[nodiscard]] Value cost_of(const Value& mean, const Value& log_scale) const {
    const Value half_precision = 0.5 * exp(2 * (exp(2 * scale_log_noise) - log_scales));
    const Value base = log_proportions() - log_scales - half_precision * exp(2 * mean_log_noise);
    const Value distance =
        square(flatten(mean) - with_unit_axis(means)) + exp(2 * flatten(log_scale));
    const Value terms = with_unit_axis(base) - with_unit_axis(half_precision) * distance;
    return -sum(log_sum_exp(terms, 0) + flatten(log_scale) + 0.5);
  }

  std::vector<Parameter> parameters;
  Value means = 0;
  Value mean_log_noise = 0;
  Value log_scales = 0;
  Value scale_log_noise = 0;
  Value counts = 0;
};

SiteNames coded_sites(const Scope& scope) {
  SiteNames names;
  for (const WeightLayer& layer : weight_layers(scope.model, scope.data)) {
    const Site& site = *layer.site;
    if (std::ranges::count(scope.sites, &site) > 0 && !site.value.per_row() &&
        as_normal(site.distribution))
      names.push_back(site.name);
  }
  if (names.empty()) {
    fail(
        "mdl codes the weights of layers, such as matmul and dot on a row, under a Normal prior, "
        "but the model has none. Use vi, whose elbo gives the length under the model's priors.");
  }
  return names;
}

}  // namespace

WeightCode::WeightCode(const Scope& scope, Index components) : guide_(mean_field_guide(scope)) {
  const SiteNames coded = coded_sites(scope);
  const NoisyMixture mixture(coded[0], components);
  own_cost_ = mixture.cost();
  components_ = {{"proportions", mixture.counts / sum(mixture.counts)},
                 {"means", mixture.means},
                 {"scales", exp(mixture.log_scales)}};
  guide_.stand_in = [plain = guide_.stand_in, coded, mixture](const Site& site) {
    StandIn stand_in = plain(site);
    if (std::ranges::count(coded, site.name) == 0) return stand_in;
    const LocationScale q(site, 0);
    const auto [location, scale] = *as_normal(site.distribution);
    const double unit = unit_of(site);
    stand_in.log_density = -mixture.cost_of((unit * q.mean.value() - location) / scale,
                                            q.log_scale.value() + log(unit / scale));
    if (site.name != coded[0]) return stand_in;
    stand_in.log_density = stand_in.log_density - mixture.cost();
    std::ranges::copy(mixture.parameters, std::back_inserter(stand_in.parameters));
    return stand_in;
  };
}

}  // namespace dubito
