// Gaussians with correlations.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "model/guides/joint_guide.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// y = L e, where L is lower triangular with ones on its diagonal, and so has determinant 1.
Dependence triangular(const std::string& name, Index size) {
  constexpr Index most_elements = 2'000;
  if (size > most_elements) {
    fail(
        "the guide full_rank covers {} elements, from site \"{}\" on, but its limit is {}. Use "
        "low_rank, or bind fewer sites.",
        size, name, most_elements);
  }
  const Parameter entries{name + ":triangle", {size, size}, {.spread = 0}};
  // Without the division, an optimiser's jitter would make L's inverse grow as exp(size).
  const Value lower = identity_matrix(size) + lower_mask(size, /*on_diagonal=*/false) *
                                                  entries.value() /
                                                  std::sqrt(static_cast<double>(size));
  const StandardDraw noise = standard_normal(name + ":joint", {.shape = {size}});
  return {{entries},
          {.value = sum(lower * noise.value, -1),
           .log_density = noise.log_density,
           .score = solve_lower_transposed(lower, noise.score)}};
}

/// y = e + W' f has the covariance I + W' W. By Woodbury's identity, its inverse and determinant
/// follow from those of the small matrix I + W W' (Ong, Nott and Smith 2018).
Dependence factored(const std::string& name, Index size, Index rank) {
  const Parameter factor{name + ":factor", {rank, size}, {.spread = 0.01}};  // 0 is a saddle.
  const Value w = factor.value();
  const Value y = normal_noise(name + ":joint", {.shape = {size}}) +
                  matmul(normal_noise(name + ":factor", {.shape = {rank}}), w);

  const Value root = cholesky(identity_matrix(rank) + matmul(w, transpose(w)));
  const Value along = solve_lower_transposed(root, solve_lower(root, sum(w * y, -1)));
  const Value rest = y - matmul(along, w);
  const double log_normaliser = static_cast<double>(size) * std::log(2 * std::numbers::pi) / 2;
  const Value distance = sum(square(rest)) + sum(square(along));
  return {{factor},
          {.value = y,
           .log_density = -distance / 2 - sum(log(diagonal(root))) - log_normaliser,
           .score = -rest}};
}

}  // namespace

Guide full_rank(const std::string& sites) { return joint_guide("full_rank", sites, triangular); }

Guide low_rank(const std::string& sites, Index rank) {
  if (rank < 1) fail("low_rank(\"{}\"): the rank is {}, but must be at least 1.", sites, rank);
  return joint_guide("low_rank", sites, [rank](const std::string& name, Index size) {
    return factored(name, size, std::min(rank, size));
  });
}

}  // namespace dubito
