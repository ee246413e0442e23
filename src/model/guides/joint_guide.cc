#include "model/guides/joint_guide.h"

#include <map>

#include "core/shape.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

BoundGuide bind_jointly(const Scope& scope, const DependenceMaker& make) {
  std::map<std::string, Index> offsets;
  Index size = 0;
  for (const Site* site : scope.sites) {
    offsets.emplace(site->name, size);
    size += element_count(unconstrained(*site).shape);
  }
  const auto stand_in = [offsets, joint = make(scope.sites[0]->name, size)](const Site& site) {
    const LocationScale q(site, 0);
    const Index offset = offsets.at(site.name);
    const auto part_of = [&](const Value& all) {
      return reshape(slice(all, offset, element_count(q.mean.shape)), q.mean.shape);
    };
    // The first site answers for what they all share.
    const bool first = offset == 0;
    StandIn result = q.along_path(site, {.value = part_of(joint.draw.value),
                                         .log_density = first ? joint.draw.log_density : 0,
                                         .score = part_of(joint.draw.score)});
    if (first) std::ranges::copy(joint.parameters, std::back_inserter(result.parameters));
    return result;
  };
  return {.stand_in = stand_in};
}

}  // namespace

Guide joint_guide(const std::string& kind, const std::string& sites, DependenceMaker make) {
  const auto bind = [make = std::move(make)](const Scope& scope) {
    return bind_jointly(scope, make);
  };
  return GuideBinding::wrap({.kind = kind, .pattern = sites, .bind = bind});
}

}  // namespace dubito
