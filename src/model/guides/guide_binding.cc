#include "model/guides/guide_binding.h"

#include <algorithm>

#include "core/fail.h"
#include "model/observations.h"

namespace dubito {
namespace {

bool takes(const GuideBinding& binding, const Site& site) {
  return matches(binding.pattern, site.name) && (binding.takes_per_row || !site.value.per_row()) &&
         (binding.takes_discrete || !is_discrete(site.distribution.support())) &&
         std::ssize(site.value.shape()) >= binding.least_axes;
}

[[noreturn]] void refuse_idle(const GuideBinding& binding, const Site& match, const Scope& scope) {
  const char* reason = "has a value for each row";
  if (std::ranges::count(scope.sites, &match) == 0) {
    reason = "is left to another method";
  } else if (takes(binding, match)) {
    reason = "is taken by an earlier binding";
  } else if (is_discrete(match.distribution.support())) {
    reason = "is discrete";
  } else if (std::ssize(match.value.shape()) < binding.least_axes) {
    reason = "is no matrix";
  }
  fail("the guide {}(\"{}\") gets no site: \"{}\" {}.", binding.kind, binding.pattern, match.name,
       reason);
}

}  // namespace

Scope whole_scope(const Model& model, const Data& data, bool local_noise) {
  Scope scope{model, data, observe(model, data).rows, local_noise};
  for (const Site& site : model.sites()) {
    if (!data.contains(site.name)) scope.sites.push_back(&site);
  }
  return scope;
}

Guide::Guide(std::initializer_list<Guide> parts) {
  for (const Guide& part : parts) {
    bindings_.insert(bindings_.end(), part.bindings_.begin(), part.bindings_.end());
  }
}

Guide GuideBinding::wrap(GuideBinding binding) {
  Guide guide;
  guide.bindings_.push_back(std::make_shared<const GuideBinding>(std::move(binding)));
  return guide;
}

Guide point(const std::string& sites) {
  const auto bind = [](const Scope& scope) -> BoundGuide {
    return {.stand_in = [rows = scope.rows](const Site& site) {
      return point_stand_in(site, /*with_jacobian=*/false, rows);
    }};
  };
  return GuideBinding::wrap(
      {.kind = "point", .pattern = sites, .takes_per_row = true, .bind = bind});
}

BoundGuide bind_guide(const Guide& guide, const Guide& usual, const Scope& scope) {
  const Guide all{guide, usual, mean_field()};
  std::vector<const Site*> left = scope.sites;
  std::vector<GuidePart> parts;
  for (const auto& binding : GuideBinding::of(all)) {
    Scope own = scope;
    own.sites.clear();
    const auto taken = [&](const Site* site) { return takes(*binding, *site); };
    std::ranges::copy_if(left, std::back_inserter(own.sites), taken);
    std::erase_if(left, taken);

    if (std::ranges::count(GuideBinding::of(guide), binding) > 0) {
      const std::string first = latents_matching(binding->pattern, scope.model, scope.data)[0];
      const Site& match = *std::ranges::find(scope.model.sites(), first, &Site::name);
      if (own.sites.empty()) refuse_idle(*binding, match, scope);
    }
    if (own.sites.empty()) continue;
    parts.push_back({.sites = {}, .guide = binding->bind(own)});
    for (const Site* site : own.sites) parts.back().sites.push_back(site->name);
  }
  return joined(std::move(parts));
}

}  // namespace dubito
