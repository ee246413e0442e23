// A hierarchical variational model (Ranganath, Tran and Blei 2016): a mean field whose means are
// drawn from a mixture of Gaussians, each of which spreads along one direction. The means integrate
// out, so the paper's auxiliary distribution is known exactly, and its bound is the ELBO itself.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/fail.h"
#include "core/shape.h"
#include "model/guides/guide_binding.h"
#include "model/guides/location_scale.h"
#include "model/traits.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// One site's share of every component. On the unconstrained scale, component k draws
///   mean + origin[k] + offset[k] + exp(log_scale + stretch[k]) * (e + direction[k] * f),
/// with one scalar f for all the sites. The origins stay where they start. So does the shared mean
/// field, unless a fit finds that it does better alone.
struct MixedSite {
  MixedSite(const Site& site, Index count, bool layered) : shared(site, 0) {
    const Parameter point = unconstrained(site);
    const auto each = [&](const char* role, Index lines, double spread, double prior_scale) {
      return Parameter{.name = point.name + role,
                       .shape = {lines, element_count(point.shape)},
                       .start = {.spread = spread, .held_in_warmup = site.start.held_in_warmup},
                       .prior_scale = prior_scale};
    };
    // Each component climbs to the nearest mode, so they start far apart, and in opposite pairs.
    // A prior's scale says how far they may go only if no other site moves it.
    const bool is_root = variables_of(Family::parameters_of(site.distribution)).empty();
    const double scatter = layered ? 0 : 2 * std::min(is_root ? point.prior_scale : 1, 1.0);
    origin = each(":origin", divide_up(count, 2), std::max(point.start.spread, scatter), 1);
    offset = each(":offset", count, 0, point.prior_scale);
    stretch = each(":stretch", count, 0, 1);
    direction = each(":direction", count, 0.01, 1);  // 0 is a saddle.
    shared.mean.start.spread = 0;
  }

  [[nodiscard]] Value means() const {
    const Value origins =
        slice(concatenate({origin.value(), -origin.value()}, 0), 0, offset.shape[0], 0);
    return stop_gradient(flatten(shared.mean.value()) + origins) + offset.value();
  }
  [[nodiscard]] Value log_scales() const {
    return flatten(stop_gradient(shared.log_scale.value())) + stretch.value();
  }

  LocationScale shared;
  Parameter origin;
  Parameter offset;
  Parameter stretch;
  Parameter direction;
};

/// A component learns only when it is drawn. So the weights move fast, and one that falls to a
/// tenth of an even share is dropped.
Value pruned_log_weights(const Value& mixing) {
  const Value logits = 3 * mixing;
  const Value is_rare = greater(0.1 / static_cast<double>(mixing.shape()[0]), softmax(logits));
  return log_softmax(logits - 1e4 * is_rare);
}

class HierarchicalGuide {
 public:
  HierarchicalGuide(const Scope& scope, Index count)
      : first_(scope.sites[0]->name),
        logits_{.name = first_ + ":mixing",
                .shape = {count},
                .start = {.spread = 0, .held_in_warmup = true}},
        log_weights_(pruned_log_weights(logits_.value())),
        component_(pick(first_ + ":component")) {
    const bool layered = has_layers(scope.model);
    const Value along = normal_noise(first_ + ":direction", {});
    for (const Site* site : scope.sites) {
      const MixedSite& own = sites_.try_emplace(site->name, *site, count, layered).first->second;
      const Value noise = normal_noise(site->name, {.shape = {own.offset.shape[1]}}) +
                          gather(own.direction.value(), component_) * along;
      draws_.emplace(site->name, gather(own.means(), component_) +
                                     exp(gather(own.log_scales(), component_)) * noise);
    }
  }

  StandIn operator()(const Site& site) const {
    const MixedSite& own = sites_.at(site.name);
    const Bijection bijection = bijection_for(site);
    const Value draw = reshape(draws_.at(site.name), own.shared.mean.shape);
    const Value value = bijection.constrain(draw);
    StandIn result{
        {own.shared.mean, own.shared.log_scale, own.origin, own.offset, own.stretch, own.direction},
        value,
        total_log_prob(site.distribution, value) + bijection.log_jacobian(draw),
        estimator::path_derivative};
    if (site.name != first_) return result;

    // The first site answers for what they all share. The weights learn by the score function.
    result.parameters.push_back(logits_);
    result.log_density = result.log_density - log_density();
    const Value rival = pick(first_ + ":rival");
    result.second_draw = {
        .draw = rival,
        .log_odds = gather(log_weights_, component_) - gather(log_weights_, rival),
        .replaces = component_};
    return result;
  }

 private:
  [[nodiscard]] Value pick(const std::string& stream) const {
    return stop_gradient(draw_from(Categorical(log_weights_), stream, {}));
  }

  /// log q of the draws, with a gradient through them alone. In a component's own units its
  /// covariance is I + w w', which the Sherman-Morrison formula inverts.
  [[nodiscard]] Value log_density() const {
    std::vector<Value> residuals;
    std::vector<Value> directions;
    Value log_normalisers = 0;
    for (const auto& [name, own] : sites_) {
      const Value log_scales = stop_gradient(own.log_scales());
      residuals.push_back((draws_.at(name) - stop_gradient(own.means())) * exp(-log_scales));
      directions.push_back(stop_gradient(own.direction.value()));
      log_normalisers = log_normalisers + sum(log_scales + std::log(2 * std::numbers::pi) / 2, -1);
    }
    const Value y = concatenate(residuals);
    const Value w = concatenate(directions);
    const Value volume = 1 + sum(square(w), -1);
    const Value along = sum(w * y, -1) / volume;
    const Value distances = sum(square(y - with_unit_axis(along) * w), -1) + square(along);
    return log_sum_exp(
        stop_gradient(log_weights_) - (distances + log(volume)) / 2 - log_normalisers, -1);
  }

  std::string first_;
  Parameter logits_;
  Value log_weights_;
  Value component_;
  std::map<std::string, MixedSite> sites_;
  Bindings draws_;  ///< Flat and unconstrained.
};

}  // namespace

Guide hierarchical(const std::string& sites, Index components) {
  if (components < 2 || components > 100) {
    fail("hierarchical(\"{}\"): components is {}, but must be from 2 to 100.", sites, components);
  }
  const auto bind = [components](const Scope& scope) -> BoundGuide {
    return {.stand_in = HierarchicalGuide(scope, components)};
  };
  return GuideBinding::wrap(
      {.kind = "hierarchical", .pattern = sites, .sparse = true, .bind = bind});
}

}  // namespace dubito
