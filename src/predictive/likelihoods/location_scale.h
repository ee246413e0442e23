#pragma once

#include <memory>
#include <vector>

#include "predictive/likelihoods/draw_set.h"
#include "predictive/standard_t.h"

namespace dubito {

/// A weighted mixture of normal or Student-t components.
class LocationScaleMixture {
 public:
  struct Component {
    double location = 0;
    double scale = 1;
    double weight = 1;
    std::shared_ptr<StandardT> standard;

    [[nodiscard]] double log_density(double x) const;
  };

  void resize(Index count) { components_.resize(count); }

  /// In order. A normal has infinite degrees of freedom. Returns false if that is no distribution.
  [[nodiscard]] bool set(Index index, double location, double scale, double freedom, double weight);

  [[nodiscard]] std::span<const Component> components() const { return components_; }

  // As DrawSet's.
  [[nodiscard]] double mass(Side side, double x) const;
  [[nodiscard]] double quantile(Side side, double tail) const;

 private:
  std::vector<Component> components_;
};

/// Normal or Student-t draws. Where the target has bounds, its mean and quantiles stop at them.
class SymmetricDraws final : public DrawSet {
 public:
  bool assign(std::span<const double> parameters, Index width) override;

  [[nodiscard]] DrawMoments moments(Index draw) const override;
  [[nodiscard]] double log_density(Index draw, double y) const override;
  [[nodiscard]] TargetSupport support() const override { return support_; }
  [[nodiscard]] double mass(Side side, double y) const override;
  [[nodiscard]] double quantile(Side side, double tail) const override;

  [[nodiscard]] const LocationScaleMixture& mixture() const { return mixture_; }

 private:
  LocationScaleMixture mixture_;
  TargetSupport support_;
};

}  // namespace dubito
