// The user's own guide, which is a Model too.

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "distributions/tails.h"
#include "dubito/ops.h"
#include "model/guides/estimators.h"
#include "model/guides/guide_binding.h"
#include "model/traits.h"
#include "ops/compute.h"

namespace dubito {
namespace {

/// None unless the support is a range of real numbers.
std::optional<Bounds> range_of(const Distribution& distribution) {
  const Support support = distribution.support();
  if (support == Support::real) return Bounds{-no_bound, no_bound};
  if (support == Support::positive) return Bounds{0, no_bound};
  if (support != Support::interval) return std::nullopt;
  return Family::of(distribution).bounds(Family::parameters_of(distribution));
}

/// As far as the bounds are numbers. One that is infinite lies within no other.
bool within_bounds(const Bounds& inner, const Bounds& outer) {
  const auto stays_below = [](const Value& own, const Value& limit) {
    if (is_always(own, no_bound)) return is_always(limit, no_bound);
    return !known_numbers(own - limit) || is_always(own <= limit, 1);
  };
  return stays_below(*inner.upper, *outer.upper) && stays_below(-inner.lower, -outer.lower);
}

/// Whether every draw of `q` is one that `prior` allows.
bool stays_within(const Distribution& q, const Distribution& prior) {
  if (is_discrete(q.support()) && is_discrete(prior.support())) {
    return !value_count(prior) || (value_count(q) && value_count(q) <= value_count(prior));
  }
  if (q.support() == Support::ordered && prior.support() == Support::ordered) {
    const auto each = [](const Distribution& ordered) {
      const Parameters parameters = Family::parameters_of(ordered);
      return Family::of(ordered).base->make({parameters.begin(), parameters.end()});
    };
    // A mixture of ordered families has other parameters than its base.
    return Family::of(q).parameter_axes.empty() && Family::of(prior).parameter_axes.empty() &&
           stays_within(each(q), each(prior));
  }
  const bool has_interval =
      q.support() == Support::interval || prior.support() == Support::interval;
  if (!has_interval) return q.support() == prior.support();
  return !Family::of(q).has_atoms && range_of(q) && range_of(prior) &&
         within_bounds(*range_of(q), *range_of(prior));
}

void require_suitable(const Site& own, const Site& site) {
  if (own.value.shape() != site.value.shape()) {
    fail("site \"{}\" has shape {}, but its guide's has shape {}.", site.name,
         to_string(site.value.shape()), to_string(own.value.shape()));
  }
  if (draw_type(own.distribution).per_row && !site.value.per_row()) {
    fail("site \"{}\" is global, but its guide has a value for each row.", site.name);
  }
  if (!Family::of(own.distribution).draw) {
    fail("the guide for \"{}\" is {}, which has no draws.", site.name,
         Family::of(own.distribution).name);
  }
  if (!stays_within(own.distribution, site.distribution)) {
    fail("site \"{}\" is {}, but its guide is {}, which has another support.", site.name,
         Family::of(site.distribution).name, Family::of(own.distribution).name);
  }
}

/// The approximation, run forward: a draw for each of the scope's sites, and a point for the rest.
class Approximation {
 public:
  Approximation(const Model& model, const Scope& scope) : first_(scope.sites[0]->name) {
    require_namesakes(model, scope);
    for (Site own : model.sites()) {
      const Parameters parameters = Family::parameters_of(own.distribution);
      own.distribution = Family::of(own.distribution).make(substitute(parameters, values_));
      const auto site = std::ranges::find(scope.sites, own.name, &Site::name);
      values_.emplace(own.name, site == scope.sites.end() ? learn(own, scope) : draw(own, **site));
    }
    require_wiring(scope);
  }

  StandIn operator()(const Site& site) const {
    StandIn stand_in = stand_in_from(site, distributions_.at(site.name), values_.at(site.name));
    if (site.name == first_) stand_in.parameters = parameters_;
    return stand_in;
  }

 private:
  static void require_namesakes(const Model& model, const Scope& scope) {
    const SiteNames known = latent_names(model, {});
    for (const Site* site : scope.sites) {
      if (std::ranges::count(known, site->name) > 0) continue;
      fail("site \"{}\" is bound to a custom guide, which has no site of that name.{}", site->name,
           suggestion(site->name, known));
    }
  }

  /// Under a name of its own, since an encoder's layers may be named as the model's are.
  Value learn(Site own, const Scope& scope) {
    if (is_discrete(own.distribution.support())) {
      fail("the guide for \"{}\" cannot learn its site \"{}\", which is discrete.", first_,
           own.name);
    }
    own.name = first_ + ":" + own.name;
    const StandIn point = point_stand_in(own, /*with_jacobian=*/false, scope.rows);
    parameters_.push_back(point.parameters[0]);
    return point.value;
  }

  Value draw(const Site& own, const Site& site) {
    require_suitable(own, site);
    distributions_.emplace(site.name, own.distribution);
    return guide_draw(site, own.distribution);
  }

  /// The draws must use every learnt value, and besides those only the rows' data.
  void require_wiring(const Scope& scope) const {
    std::vector<Value> draws;
    draws.reserve(scope.sites.size());
    for (const Site* site : scope.sites) draws.push_back(values_.at(site->name));
    SiteNames used;
    for (const Value& value : variables_of(draws)) {
      const std::string& name = used.emplace_back(Node::of(value).attributes.label);
      if (name == row_number || std::ranges::count(parameters_, name, &Parameter::name) > 0)
        continue;
      require_row_data(value, scope);
    }
    for (const Parameter& parameter : parameters_) {
      if (std::ranges::count(used, parameter.name) > 0) continue;
      const std::string name = parameter.name.substr(first_.size() + 1);
      fail("the guide for \"{}\" has a site \"{}\" that it is not bound to and never uses.", first_,
           name.substr(0, name.find(':')));
    }
  }

  void require_row_data(const Value& value, const Scope& scope) const {
    const std::string& name = Node::of(value).attributes.label;
    if (!value.per_row()) {
      fail("the guide for \"{}\" depends on \"{}\", which is neither its own site nor an input.",
           first_, name);
    }
    const auto found = scope.data.find(name);
    if (found == scope.data.end()) {
      SiteNames known;
      for (const auto& [column, tensor] : scope.data) known.push_back(column);
      fail("the guide for \"{}\" reads \"{}\", which the data lacks.{}", first_, name,
           suggestion(name, known));
    }
    if (found->second.shape() != concatenated({scope.rows}, value.shape())) {
      fail("the guide for \"{}\" reads rows of shape {}, but \"{}\" has shape {} in the data.",
           first_, to_string(value.shape()), name, to_string(found->second.shape()));
    }
  }

  std::string first_;  ///< The site that answers for the learnt values.
  Bindings values_;
  std::map<std::string, Distribution> distributions_;
  std::vector<Parameter> parameters_;
};

}  // namespace

Guide custom(const std::string& sites, const Model& approximation) {
  if (!approximation.factors().empty()) {
    fail("a custom guide is drawn site by site, so it cannot have the factor \"{}\".",
         approximation.factors()[0].name);
  }
  const auto bind = [approximation](const Scope& scope) -> BoundGuide {
    return {.stand_in = Approximation(approximation, scope)};
  };
  return GuideBinding::wrap({.kind = "custom",
                             .pattern = sites,
                             .takes_discrete = true,
                             .takes_per_row = true,
                             .layered = has_layers(approximation),
                             .bind = bind});
}

Value learnt(Model& approximation, const std::string& name, const Shape& shape, double start) {
  return approximation.random(name, Flat(), shape, {.mean = start, .spread = 0});
}

}  // namespace dubito
