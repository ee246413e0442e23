// A matrix normal guide (Louizos and Welling 2016): W = M + A E B' for standard normal E, so that
// the rows have the covariance A A' and the columns B B'.

#include <cmath>
#include <map>

#include "core/shape.h"
#include "distributions/normal.h"
#include "model/guides/guide_binding.h"
#include "model/guides/local_noise.h"
#include "model/guides/location_scale.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// A or B: a lower triangle with ones on its diagonal, whose columns are then scaled.
class CovarianceRoot {
 public:
  CovarianceRoot(const std::string& name, Index size, const Start& log_scale) {
    constexpr Index longest_triangle = 512;
    parameters.push_back({name + "_log_scale", {size}, log_scale});
    log_scales = parameters.back().value();
    if (size == 1 || size > longest_triangle) return;
    parameters.push_back({name + "_triangle", {size, size}, {.spread = 0}});
    // Or an optimiser's jitter in so many entries would swamp the diagonal.
    const double unit = std::pow(static_cast<double>(size), -0.25);
    matrix_ = (identity_matrix(size) +
               lower_mask(size, /*on_diagonal=*/false) * parameters.back().value() * unit) *
              exp(log_scales);
  }

  /// x A
  [[nodiscard]] Value after(const Value& x) const {
    return matrix_ ? matmul(x, *matrix_) : x * exp(log_scales);
  }

  /// e A', which has the covariance A A' if e is standard.
  [[nodiscard]] Value correlated(const Value& e) const {
    return matrix_ ? matmul(e, transpose(*matrix_)) : e * exp(log_scales);
  }

  [[nodiscard]] Value log_deviations() const {
    return matrix_ ? log(sum(square(*matrix_), -1)) / 2 : log_scales;
  }

  std::vector<Parameter> parameters;
  Value log_scales = 0;  ///< Their sum is log det A.

 private:
  std::optional<Value> matrix_;
};

/// Of a site on the unconstrained scale. All its axes but the last make the rows.
class MatrixNormal {
 public:
  explicit MatrixNormal(const LocationScale& start)
      : mean_(start.mean),
        shape_{element_count(mean_.shape) / mean_.shape.back(), mean_.shape.back()},
        rows_(mean_.name + ":row", shape_[0], start.log_scale.start),
        columns_(mean_.name + ":column", shape_[1], {.spread = 0}) {}

  [[nodiscard]] StandIn stand_in(const Site& site) const {
    std::vector<Parameter> parameters{mean_};
    for (const CovarianceRoot* root : {&rows_, &columns_}) {
      std::ranges::copy(root->parameters, std::back_inserter(parameters));
    }
    const Value noise = normal_noise(site.name, {.shape = {shape_[1], shape_[0]}});
    const Value draw =
        mean_.value() +
        reshape(columns_.correlated(transpose(rows_.correlated(noise))), mean_.shape);
    const auto size = static_cast<double>(element_count(shape_));
    const Value log_volume = size * (mean(rows_.log_scales) + mean(columns_.log_scales));

    if (const auto prior = as_normal(site.distribution)) {
      // The KL of the marginals, plus the entropy that their dependence takes away.
      const double unit = unit_of(site);
      const Value log_deviations =
          reshape(with_unit_axis(rows_.log_deviations()) + columns_.log_deviations(), mean_.shape);
      const Value kl = kl_from_normal(mean_.value(), log_deviations,
                                      {prior->location / unit, prior->scale / unit}) +
                       sum(log_deviations) - log_volume;
      return {parameters, unit * draw, -kl, estimator::analytic_kl};
    }
    return with_analytic_entropy(site, parameters, draw, log_volume);
  }

  /// x W is Normal with mean x M and covariance |x A|^2 B B'.
  [[nodiscard]] Value outputs(const Value& x, const Value& noise) const {
    return matmul(x, reshape(mean_.value(), shape_)) +
           deviation_from(sum(square(rows_.after(x)))) * columns_.correlated(noise);
  }

 private:
  Parameter mean_;
  Shape shape_;
  CovarianceRoot rows_;
  CovarianceRoot columns_;
};

BoundGuide bind_matrices(const Scope& scope) {
  std::map<std::string, MatrixNormal> guides;
  for (const Site* site : scope.sites) guides.emplace(site->name, LocationScale(*site, 0));

  std::vector<WeightLayer> layers = locally_noisy_layers(scope);
  std::erase_if(layers, [](const WeightLayer& layer) {
    return layer.site->value.shape().back() != layer.products[0].shape().back();
  });
  return {.stand_in = [guides](const Site& site) { return guides.at(site.name).stand_in(site); },
          .perturb = drawing_outputs(
              std::move(layers), [guides](const Site& site, const Value& x, const Value& noise) {
                return guides.at(site.name).outputs(x, noise);
              })};
}

}  // namespace

Guide matrix_normal(const std::string& sites) {
  return GuideBinding::wrap(
      {.kind = "matrix_normal", .pattern = sites, .least_axes = 2, .bind = bind_matrices});
}

}  // namespace dubito
