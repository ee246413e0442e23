#include "posterior/replicate.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/row_data.h"
#include "ops/compute.h"
#include "ops/special_functions.h"
#include "posterior/evaluate.h"
#include "predictive/copula.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/regression_mixture.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

void require_observed_shape(const Tensor& observed, const Shape& shape) {
  if (observed.shape() == shape) return;
  fail("the observations have shape {}, but the predictive is of {}.", to_string(observed.shape()),
       to_string(shape));
}

/// A Predictive as one distribution, whose graph has a row for each pair of a row and a draw.
class Pairs {
 public:
  explicit Pairs(const Predictive& predictive) : distribution_(declare(predictive)) {}

  [[nodiscard]] const Distribution& distribution() const { return distribution_; }

  /// A variable that holds each row of `observed` for each of its draws.
  Value observe(const Tensor& observed) {
    const Shape site = draw_type(distribution_).shape;
    require_observed_shape(observed, concatenated({rows_}, site));
    const Index size = element_count(site);
    std::vector<double> repeated(rows_ * draws_ * size);
    for (Index i = 0; i < std::ssize(repeated); ++i) {
      repeated[i] = observed[i / (draws_ * size) * size + i % size];
    }
    return add(":observed", Tensor(concatenated({rows_, draws_}, site), std::move(repeated)));
  }

  /// As [rows, draws, its shape...].
  [[nodiscard]] Tensor numbers_of(const Value& output, Key key = Key()) const {
    const Runs runs{.data = data_, .rows = rows_ * draws_, .key = key};
    return reshaped(compute_draws({&output, 1}, runs).front(),
                    concatenated({rows_, draws_}, output.shape()));
  }

 private:
  Distribution declare(const Predictive& predictive) {
    return distribution_over(predictive, [&](const std::string& name, const Tensor& tensor) {
      rows_ = tensor.shape()[0];
      draws_ = tensor.shape()[1];
      return add(name, tensor);
    });
  }

  Value add(const std::string& name, const Tensor& tensor) {
    const Shape shape(tensor.shape().begin() + 2, tensor.shape().end());
    data_[name] = reshaped(tensor, concatenated({rows_ * draws_}, shape));
    return variable(name, {.shape = shape, .per_row = true});
  }

  Index rows_ = 0;
  Index draws_ = 0;
  Data data_;
  Distribution distribution_;
};

/// Whether its family is a likelihood's own, which no graph can draw from.
bool is_numerical(const Predictive& predictive) {
  const LikelihoodSpec* likelihood = likelihood_of(predictive);
  return likelihood != nullptr && likelihood->log_prob != nullptr;
}

/// measure(one draw of one target, its place in [rows, targets], the draw), as the location is
/// shaped.
template <class Measure>
Tensor of_each_draw(const Predictive& predictive, const Measure& measure) {
  const Shape& shape = location_of(predictive)->shape();
  const Index targets = shape.size() == 3 ? shape[2] : 1;
  std::vector<double> values(element_count(shape), std::numeric_limits<double>::quiet_NaN());
  for (Index k = 0; k < targets; ++k) {
    RegressionMixture one(select_target(predictive, k));
    for (Index row = 0; row < shape[0]; ++row) {
      for (Index draw = 0; draw < shape[1]; ++draw) {
        if (one.select(row, draw))
          values[(row * shape[1] + draw) * targets + k] = measure(one, row * targets + k, draw);
      }
    }
  }
  return {shape, std::move(values)};
}

}  // namespace

Tensor replicate(const Predictive& predictive, std::uint64_t seed) {
  const auto uniform = [&](Index place, Index draw) {
    return std::ldexp(static_cast<double>(Key(seed).with(place).with(draw).bits() >> 32U) + 0.5,
                      -32);
  };
  if (const std::optional<Copula> copula = copula_of(predictive)) {
    std::vector<double> scores(location_of(predictive)->shape()[2]);
    return draws_first(
        of_each_draw(predictive, [&](const RegressionMixture& one, Index place, Index draw) {
          const Index own = place % std::ssize(scores);
          for (Index k = 0; k < std::ssize(scores); ++k)
            scores[k] = normal_quantile(uniform(place - own + k, draw));
          copula->correlate(scores);
          return one.quantile(std::clamp(normal_cdf(scores[own]), 1e-12, 1 - 1e-12));
        }));
  }
  if (is_numerical(predictive)) {
    return draws_first(
        of_each_draw(predictive, [&](const RegressionMixture& one, Index place, Index draw) {
          return one.quantile(uniform(place, draw));
        }));
  }
  const Pairs pairs(predictive);
  const Value draw = draw_from(pairs.distribution(), "replicate", {.per_row = true});
  return draws_first(pairs.numbers_of(draw, Key(seed)));
}

Tensor predictive_means(const Predictive& predictive) {
  if (is_numerical(predictive)) {
    return of_each_draw(predictive,
                        [](const RegressionMixture& one, Index, Index) { return one.mean(); });
  }
  const Pairs pairs(predictive);
  return pairs.numbers_of(pairs.distribution().mean());
}

Tensor predictive_variances(const Predictive& predictive) {
  if (is_numerical(predictive)) {
    return of_each_draw(predictive, [](const RegressionMixture& one, Index, Index) {
      return one.draws().moments(0).variance;
    });
  }
  const Pairs pairs(predictive);
  return pairs.numbers_of(pairs.distribution().variance());
}

Tensor predictive_log_probs(const Predictive& predictive, const Tensor& observed) {
  if (is_numerical(predictive)) {
    Shape shape = location_of(predictive)->shape();
    if (shape.size() > 1) shape.erase(shape.begin() + 1);
    require_observed_shape(observed, shape);
    const Tensor each =
        of_each_draw(predictive, [&](const RegressionMixture& one, Index place, Index) {
          return one.draws().log_density(0, observed[place]);
        });
    const Index targets = shape.size() == 2 ? shape[1] : 1;
    std::vector<double> sums(each.size() / targets);
    for (Index i = 0; i < each.size(); ++i) sums[i / targets] += each[i];
    return {{each.shape()[0], each.shape()[1]}, std::move(sums)};
  }
  Pairs pairs(predictive);
  const Value x = pairs.observe(observed);
  const Distribution& distribution = pairs.distribution();
  return pairs.numbers_of(
      sum(has_nan(observed) ? log_prob_of_present(distribution, x) : distribution.log_prob(x)));
}

}  // namespace dubito
