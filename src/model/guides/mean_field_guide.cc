#include "model/guides/mean_field_guide.h"

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "model/guides/estimators.h"
#include "model/guides/local_noise.h"
#include "model/guides/location_scale.h"
#include "model/traits.h"
#include "ops/compute.h"

namespace dubito {
namespace {

/// Among a network's many weights a mean field is far from the posterior, where the path derivative
/// is no quieter than the analytic entropy.
StandIn gaussian_stand_in(const Site& site, Index rows, bool layered) {
  const LocationScale q(site, rows);
  const Value log_scale = q.log_scale.value();
  const StandardDraw noise = standard_normal(site.name, type_of(log_scale));
  const Value draw = q.at(noise.value);
  if (const auto prior = as_normal(site.distribution)) {
    const double unit = unit_of(site);
    const Value kl =
        kl_from_normal(q.mean.value(), log_scale, {prior->location / unit, prior->scale / unit});
    return {{q.mean, q.log_scale}, unit * draw, -kl, estimator::analytic_kl};
  }
  if (!layered) return q.along_path(site, noise);
  return with_analytic_entropy(site, {q.mean, q.log_scale}, draw, sum(log_scale));
}

/// Starts at even odds.
StandIn finite_stand_in(const Site& site, Index rows) {
  const std::optional<Index> count = value_count(site.distribution);
  if (!count) {
    fail(
        "site \"{}\" is {}, with no fixed number of values for mean_field to weigh. Bind it to a "
        "custom guide.",
        site.name, Family::of(site.distribution).name);
  }
  Parameter logits{site.name + ":logits", site.value.shape(), {.spread = 0}};
  if (*count != 2) logits.shape.push_back(*count);
  if (site.value.per_row()) logits = by_row(logits, rows);
  Distribution q = *count == 2 ? Bernoulli(sigmoid(logits.value())) : Categorical(logits.value());
  const Bounds range =
      Family::of(site.distribution).bounds(Family::parameters_of(site.distribution));
  if (constant_number(range.lower) != 0 && known_numbers(range.lower))
    q = Truncated(q, range.lower);
  StandIn stand_in = stand_in_from(site, q, guide_draw(site, q));
  stand_in.parameters = {logits};
  return stand_in;
}

/// x W is Normal with mean x M and variance x^2 S^2.
Value independent_outputs(const Site& site, const Value& x, const Value& noise) {
  const LocationScale q(site, 0);
  const Shape shape{x.shape()[0], noise.shape()[0]};
  const Value variance = matmul(square(x), reshape(square(exp(q.log_scale.value())), shape));
  return matmul(x, reshape(q.mean.value(), shape)) + deviation_from(variance) * noise;
}

}  // namespace

BoundGuide mean_field_guide(const Scope& scope) {
  const auto stand_in = [rows = scope.rows, layered = has_layers(scope.model)](const Site& site) {
    return is_discrete(site.distribution.support()) ? finite_stand_in(site, rows)
                                                    : gaussian_stand_in(site, rows, layered);
  };
  return {.stand_in = stand_in,
          .perturb = drawing_outputs(locally_noisy_layers(scope), independent_outputs)};
}

BoundGuide mean_field_at_means(const Scope& scope) {
  return {.stand_in = [rows = scope.rows](const Site& site) {
    const LocationScale q(site, rows);
    return with_analytic_entropy(site, {q.mean, q.log_scale}, q.mean.value(),
                                 sum(q.log_scale.value()));
  }};
}

BoundGuide mean_field_guide(const Model& model, const Data& data, bool local_noise) {
  return mean_field_guide(whole_scope(model, data, local_noise));
}

Guide mean_field(const std::string& sites) {
  return GuideBinding::wrap({.kind = "mean_field",
                             .pattern = sites,
                             .takes_discrete = true,
                             .takes_per_row = true,
                             .bind = [](const Scope& scope) { return mean_field_guide(scope); }});
}

}  // namespace dubito
