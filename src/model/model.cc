#include "dubito/model.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/bijection.h"
#include "distributions/family.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "model/observations.h"
#include "ops/broadcast.h"
#include "ops/compute.h"
#include "ops/loops/nodes.h"

namespace dubito {
namespace {

Start usual_start(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  if (!family.typical) return {};
  const Value typical = family.typical(Family::parameters_of(distribution));
  const auto number = type_of(typical).size() == 1 ? known_numbers(typical) : std::nullopt;
  if (!number) return {};
  if (family.support == Support::interval) {
    const double mean = compute(bijection_onto(distribution)->unconstrain(typical))[0];
    return {.mean = std::isfinite(mean) ? mean : 0};
  }
  return {.mean = family.support == Support::positive ? std::log((*number)[0]) : (*number)[0]};
}

/// Bernoulli takes a probability, so it is easy to hand probabilities to Categorical too.
void require_logits(const std::string& who, const Distribution& distribution,
                    const std::vector<Site>& sites) {
  const std::vector<std::string>& names = Family::of(distribution).parameter_names;
  const auto name = std::ranges::find(names, "logits");
  if (name == names.end()) return;
  const Value& logits = Family::parameters_of(distribution)[name - names.begin()];
  for (const Site& site : sites) {
    if (site.distribution.support() == Support::simplex &&
        &Node::of(site.value) == &Node::of(logits)) {
      fail("{}: takes logits, but \"{}\" holds probabilities. Pass its log.", who, site.name);
    }
  }
}

}  // namespace

Value Model::input(const std::string& name, const Shape& shape) {
  require_unused(name);
  return inputs_.emplace_back(variable(name, {.shape = shape, .per_row = true}));
}

Value Model::random(const std::string& name, const Distribution& distribution, const Shape& shape) {
  return random(name, distribution, shape, usual_start(distribution));
}

Value Model::random_per_row(const std::string& name, const Distribution& distribution,
                            const Shape& shape) {
  const Value declared = random(name, distribution, shape);
  return sites_.back().value = variable(name, {.shape = declared.shape(), .per_row = true});
}

Value Model::random(const std::string& name, const Distribution& distribution, const Shape& shape,
                    const Start& start) {
  require_unused(name);
  const std::string who = fmt::format("site \"{}\"", name);
  require_logits(who, distribution, sites_);
  const Type drawn = draw_type(distribution);
  const Type type = broadcast_type(who, drawn, {.shape = shape});
  if (!shape.empty() && type.shape != shape) {
    fail("{}: has shape {}, but its parameters have shape {}.", who, to_string(shape),
         to_string(drawn.shape));
  }
  if (!std::isfinite(start.mean) || !std::isfinite(start.spread) || start.spread < 0) {
    fail("{}: its start needs a finite mean and spread, the spread not negative.", who);
  }
  if (start.trained && (distribution.support() != Support::real || type.per_row ||
                        start.trained->shape() != type.shape)) {
    fail("{}: trained values need a global, real site of their own shape, {}.", who,
         to_string(start.trained->shape()));
  }
  sites_.push_back({name, distribution, variable(name, type), start});
  return sites_.back().value;
}

void Model::factor(const std::string& name, const Value& log_density) {
  require_unused(name);
  factors_.push_back({name, log_density});
}

Value Model::deterministic(const std::string& name, const Value& value) {
  require_unused(name);
  deterministics_.push_back({name, value});
  return value;
}

void Model::require_unused(const std::string& name) const {
  if (is_building_step()) {
    fail(
        "\"{}\" is declared inside the step of a scan. Declare it outside. A site for each step "
        "needs a first axis of steps, and goes in as a sequence; a factor takes the scan's "
        "outputs.",
        name);
  }
  if (name == weight_input || name == group_input) return;
  // Guides name their parameters "site:role".
  if (name.empty() || name.find(':') != std::string::npos) {
    fail("\"{}\" cannot name an input or a site: a name is not empty and has no colon.", name);
  }
  const auto label = [](const Value& input) { return Node::of(input).attributes.label; };
  if (std::ranges::count(sites_, name, &Site::name) + std::ranges::count(inputs_, name, label) >
      0) {
    fail("the model already has an input or a site named \"{}\".", name);
  }
  if (std::ranges::count(factors_, name, &NamedValue::name) +
          std::ranges::count(deterministics_, name, &NamedValue::name) >
      0) {
    fail("the model already has a factor or a deterministic named \"{}\".", name);
  }
}

}  // namespace dubito
