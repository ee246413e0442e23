#pragma once

#include <set>
#include <string>

#include "graph/op.h"
#include "graph/passes.h"
#include "posterior/contents.h"

namespace dubito {

/// `rows`, and all that a posterior says of them, under names that start with "sample:" and
/// "predict:".
inline Data snapshot(const Posterior& posterior, const Data& rows) {
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  const DrawOptions options{.draws = 2, .threads = 1};
  Data all = rows;
  for (const auto& [site, value] : contents.latents) {
    all["sample:" + site] = value.per_row() ? posterior.sample_rows(site, rows, options)
                                            : posterior.sample(site, options);
  }
  if (!contents.outcome) return all;
  for (const auto& [name, draws] : posterior.predict(rows, options).parameters)
    all["predict:" + name] = draws;
  return all;
}

inline std::set<const Op*> ops_in(const Posterior& posterior) {
  std::vector<Value> roots;
  for (const auto& [site, value] : PosteriorContents::of(posterior).latents) roots.push_back(value);
  std::set<const Op*> ops;
  for (const Value& value : topological_order(roots)) ops.insert(Node::of(value).op);
  return ops;
}

}  // namespace dubito
