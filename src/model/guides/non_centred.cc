#include "model/guides/non_centred.h"

#include <algorithm>

#include "distributions/family.h"
#include "dubito/ops.h"
#include "ops/compute.h"

namespace dubito {
namespace {

/// The site is location + scale * standard, with a matrix as the scale of a vector.
struct StandardForm {
  Value location;
  Value scale;
  bool is_matrix = false;
  Distribution standard;
};

std::optional<StandardForm> standard_form_of(const Site& site) {
  const Family& family = Family::of(site.distribution);
  const std::vector<std::string>& names = family.parameter_names;
  if (family.base != nullptr || names.size() < 2 || names.end()[-2] != "location") return {};
  const Parameters given = Family::parameters_of(site.distribution);
  const Value& scale = given.back();
  const bool is_matrix = names.back() == "cholesky";
  if (std::ranges::any_of(given, &Value::per_row) || variables_of(given.last(2)).empty() ||
      (is_matrix && scale.shape().size() != 2)) {
    return {};
  }
  std::vector<Value> standard(given.begin(), given.end() - 2);
  standard.insert(standard.end(), {0, 1});
  return StandardForm{given.end()[-2], scale, is_matrix,
                      is_matrix ? Normal(0, 1) : family.make(std::move(standard))};
}

}  // namespace

bool is_hierarchical(const Site& site) { return standard_form_of(site).has_value(); }

BoundGuide non_centred(BoundGuide guide, Index rows) {
  guide.stand_in = [as_written = std::move(guide.stand_in), rows](const Site& site) -> StandIn {
    const std::optional<StandardForm> form = standard_form_of(site);
    if (!form) return as_written(site);
    Parameter point{.name = site.name + ":standardised", .shape = site.value.shape()};
    if (site.value.per_row()) point = by_row(point, rows);
    const Value z = point.value();
    const Value deviation = form->is_matrix ? matmul(z, transpose(form->scale)) : form->scale * z;
    return {{point}, form->location + deviation, total_log_prob(form->standard, z)};
  };
  return guide;
}

}  // namespace dubito
