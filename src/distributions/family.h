#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/distributions.h"
#include "graph/node.h"

namespace dubito {

using Parameters = std::span<const Value>;

/// The source of one draw's randomness.
struct Randomness {
  std::string stream;
  Type type;  ///< Of the draw.

  [[nodiscard]] Value normal() const;
  [[nodiscard]] Value uniform() const;

  /// The logarithm of a draw from Gamma(concentration, 1).
  [[nodiscard]] Value log_gamma(const Value& concentration) const;

  /// An independent source.
  [[nodiscard]] Randomness branch(std::string_view label) const;
};

struct Bounds {
  Value lower;
  std::optional<Value> upper{};
};

/// A scalar distribution's cumulative probabilities. `above` is 1 for P(X > x) and 0 for P(X <= x).
struct TailMasses {
  /// Of any x, infinite or not. It is accurate far into both tails.
  std::function<Value(const Value& x, const Value& above)> log_mass;

  /// From the logit of P(X <= x). A family that has `truncated` needs none.
  std::function<Value(const Value& log_odds)> quantile{};

  /// Of counts: c and d with k (c - d k) P(k) = the sum of (j - mean) P(j) over j >= k.
  std::optional<std::pair<Value, Value>> stein_kernel{};
};

/// A kind of distribution. Its public function, beside it, checks the parameters and calls make.
struct Family {
  template <class Result, class... Rest>
  using Function = std::function<Result(Parameters, const Rest&...)>;

  std::string name;
  std::vector<std::string> parameter_names;

  /// For each parameter, how many of its last axes describe one draw; the others broadcast. Left
  /// empty, none do.
  std::vector<Index> parameter_axes{};

  /// The last axes of a draw, which one density covers. Left empty, a draw is a scalar.
  Function<Shape> event_shape{};

  Support support = Support::real;
  bool includes_bounds = false;  ///< Of a continuous support.

  /// On the edge the parameters decide whether the density is 0, finite or infinite. So log_prob
  /// holds there, though data may not lie there.
  bool defined_at_bounds = false;

  Function<Bounds> bounds{};  ///< Of an interval or a discrete support.

  /// It may assume that the value lies in the support, unless the parameters move the bounds.
  Function<Value, Value> log_prob;

  /// The sum of log_prob over the elements of a value, where there is a faster way to it.
  Function<std::optional<Value>, Value> fast_total{};

  Function<Value, Randomness> draw{};  ///< Empty for an improper prior.
  bool reparameterised = true;         ///< A draw's gradient by the parameters is unbiased.

  Function<Value> mean{};  ///< Each is empty where there is no closed form.
  Function<Value> variance{};

  /// KL(q || p) between two of this family, given the parameters of q and of p.
  Function<Value, Parameters> divergence{};

  /// Where inference should start, on the scale of the draws.
  Function<Value> typical{};

  /// How far the location is from a value, in such units that J' J is the location's Fisher
  /// information for a Jacobian J. A positive family is located by the logarithm of its scale.
  Function<Value, Value> residual{};

  const Family* base = nullptr;  ///< What a derived family mixes, sorts, truncates and so on.

  Function<TailMasses> tails{};  ///< Empty for vectors and for an improper prior.

  /// A derived family between a lower and an upper bound, in terms of its base's truncation.
  Function<Distribution, Value, Value> truncated{};

  /// Where the support and its bounds do not say all: 1 for each element that a draw may have, and
  /// the same in words, to follow "must be".
  Function<Value, Value> allows{};
  Function<std::string> requirement{};

  bool has_atoms = false;  ///< It is continuous but for some points, so it cannot be latent.

  /// Given a vector and 1 for each element that is present, the log density of those elements.
  Function<Value, Value, Value> marginal_log_prob{};

  [[nodiscard]] Distribution make(std::vector<Value> parameters) const;

  [[nodiscard]] Index axes_of(std::size_t parameter) const {
    return parameter_axes.empty() ? 0 : parameter_axes[parameter];
  }

  static const Family& of(const Distribution& distribution) { return *distribution.family_; }
  static Parameters parameters_of(const Distribution& distribution) {
    return distribution.parameters_;
  }

  /// Keeps a family that is derived from another for ever, once for each name and parameter_axes.
  static const Family& kept(Family family);
};

/// The type of one draw: the parameters' broadcast axes, and then the event shape.
Type draw_type(const Distribution& distribution);
Shape event_shape(const Distribution& distribution);

/// A draw as nodes of the graph, whose noise reads `stream`. It is broadcast to `type`, with
/// independent elements. Throws InputError for an improper prior.
Value draw_from(const Distribution& distribution, const std::string& stream, const Type& type);

bool is_discrete(Support support);

/// n, if the support is 0 to n - 1 whatever the sites and inputs are.
std::optional<Index> value_count(const Distribution& distribution);

/// log_prob, for an `x` that is known to lie in the support.
Value unchecked_log_prob(const Distribution& distribution, const Value& x);

/// The joint log density of the elements of such an `x`: a scalar.
Value total_log_prob(const Distribution& distribution, const Value& x);

/// log_prob of the elements of `x` that are not NaN, and 0 for a draw that lacks them all. It is
/// NaN for part of a vector whose family has no marginals.
Value log_prob_of_present(const Distribution& distribution, const Value& x);

/// KL(q || p) for a whole site of this shape, if it is known: a scalar.
std::optional<Value> total_kl(const Distribution& q, const Distribution& p, const Shape& shape);

}  // namespace dubito
