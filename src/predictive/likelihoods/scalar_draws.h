#pragma once

#include <memory>
#include <vector>

#include "predictive/likelihoods/draw_set.h"

namespace dubito {

/// A family that is bounded below, by functions of one draw.
struct ScalarFamily {
  TargetSupport support;
  DrawMoments (*moments)(DrawParameters p);
  double (*log_density)(DrawParameters p, double y);  ///< Of a value between the bounds.
  double (*mass)(DrawParameters p, Side side, double y);
};

/// Draws of such a family. Its distribution function is slow, so the mixture's is taken over
/// classes of draws with like means, each of which stands at its mean parameters.
class ScalarDraws final : public DrawSet {
 public:
  explicit ScalarDraws(const ScalarFamily& family) : family_(family) {}

  bool assign(std::span<const double> parameters, Index width) override;

  [[nodiscard]] DrawMoments moments(Index draw) const override { return family_.moments(at(draw)); }
  [[nodiscard]] double log_density(Index draw, double y) const override;
  [[nodiscard]] TargetSupport support() const override { return family_.support; }
  [[nodiscard]] double mass(Side side, double y) const override;
  [[nodiscard]] double quantile(Side side, double tail) const override;

 private:
  [[nodiscard]] DrawParameters at(Index draw) const {
    return parameters_.subspan(draw * width_, width_);
  }
  void pool_draws(Index classes);

  ScalarFamily family_;
  std::span<const double> parameters_;
  Index width_ = 1;
  DrawMoments total_;
  std::vector<std::pair<double, Index>> by_mean_;
  std::vector<double> pooled_;  ///< For each class: its share of the draws, and its parameters.
};

template <const ScalarFamily& family>
std::unique_ptr<DrawSet> scalar_draws() {
  return std::make_unique<ScalarDraws>(family);
}

}  // namespace dubito
