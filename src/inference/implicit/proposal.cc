#include "inference/implicit/proposal.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "model/guides/location_scale.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

constexpr Index proposal_draws = 2'000;

/// However few the rows, a proposal is twice as wide as the posterior.
double widening(Index rows) { return std::max(static_cast<double>(rows), 4.0); }

}  // namespace

GaussianProposal::GaussianProposal(const Simulator& simulator, Key key)
    : sites_(simulator.parameters()) {
  Bindings draws;
  for (const Site* site : sites_) {
    const Distribution prior = guided(*site, {}, Purpose::fitting, draws);
    if (!Family::of(prior).draw) {
      fail("likelihood-free starts from draws of the priors, but that of \"{}\" is improper.",
           site->name);
    }
    draws.emplace(site->name, draw_from(prior, site->name, type_of(site->value)));
  }
  const Value vector = unconstrained_vector();
  const ColumnScales scales(
      compute_draws(substitute({&vector, 1}, draws), {.draws = proposal_draws, .key = key})[0]);
  centre_ = constant_vector(scales.means);
  root_ = Value(compute(identity_matrix(size()) / constant_vector(scales.deviations)));
  prior_precision_ = square(root_);
}

Value GaussianProposal::unconstrained_vector() const {
  std::vector<Value> parts;
  parts.reserve(sites_.size());
  for (const Site* site : sites_) {
    parts.push_back(flatten(bijection_for(*site).unconstrain(site->value)));
  }
  return concatenate(parts);
}

GaussianProposal GaussianProposal::around(const Posterior& posterior, Index rows) const {
  Runs runs{.draws = proposal_draws};
  for (const Site* site : sites_) {
    runs.data.emplace(site->name,
                      posterior.sample(site->name, {.draws = proposal_draws, .threads = 1}));
  }
  const Value vector = unconstrained_vector();
  const Value sample(compute_draws({&vector, 1}, runs)[0]);
  const Value offsets = sample - mean(sample, 0);
  const Value covariance = matrix_product(transpose(offsets), offsets) / proposal_draws;
  const Value inverse_root = solve_lower(cholesky(covariance), identity_matrix(size()));
  const Value precision = matrix_product(inverse_root, transpose(inverse_root));

  GaussianProposal next = *this;
  next.centre_ = Value(compute(mean(sample, 0)));
  // Where the data says nothing, it stays only a little wider than the prior.
  next.root_ = Value(compute(cholesky(precision / widening(rows) + prior_precision_ / 2)));
  return next;
}

bool GaussianProposal::resembles(const GaussianProposal& other) const {
  const auto largest = [](const Value& x) { return compute(max(flatten(abs(x)), 0))[0]; };
  return largest(matmul(other.centre_ - centre_, root_)) < 1.5 &&
         largest(solve_lower(root_, transpose(other.root_))) < 2.5 &&
         largest(solve_lower(other.root_, transpose(root_))) < 2.5;
}

Value GaussianProposal::whitened() const { return matmul(unconstrained_vector() - centre_, root_); }

Bindings GaussianProposal::values_at(const Value& whitened) const {
  const Value vector = centre_ + solve_lower_transposed(root_, whitened);
  Bindings values;
  Index first = 0;
  for (const Site* site : sites_) {
    const Shape shape = unconstrained(*site).shape;
    const Value own = reshape(slice(vector, first, element_count(shape)), shape);
    const Value value = bijection_for(*site).constrain(own);
    values.emplace(site->name, substitute({&value, 1}, values)[0]);
    first += element_count(shape);
  }
  return values;
}

Tensor GaussianProposal::axes() const {
  return compute(solve_lower_transposed(root_, identity_matrix(size())));
}

Data GaussianProposal::guide_start(Index rows) const {
  const Value log_scales = -log(4 * sum(square(root_), -1) * widening(rows)) / 2;
  Data start;
  Index first = 0;
  for (const Site* site : sites_) {
    const LocationScale q(*site, 0);
    const Index count = element_count(q.mean.shape);
    start.emplace(q.mean.name, compute(reshape(slice(centre_, first, count), q.mean.shape)));
    start.emplace(q.log_scale.name,
                  compute(reshape(slice(log_scales, first, count), q.mean.shape)));
    first += count;
  }
  return start;
}

}  // namespace dubito
