#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dubito/uncertainty.h"
#include "posterior/standard_t.h"

namespace dubito {

/// Throws InputError unless `level` can be the probability of an interval.
void require_level(double level);

enum class Side { below = -1, above = 1 };

constexpr double sign_of(Side side) { return static_cast<int>(side); }

/// The predictive distribution of one row at a time: an equal mixture of normal or Student-t draws.
class RegressionMixture {
 public:
  struct Component {
    double location = 0;
    double scale = 1;
    std::shared_ptr<StandardT> standard;
  };

  /// With no rows: `assign` gives it one.
  RegressionMixture() = default;

  /// Throws InputError unless `predictive` is a well-formed normal or Student-t one.
  explicit RegressionMixture(const Predictive& predictive);

  [[nodiscard]] Index rows() const { return locations_.shape()[0]; }

  /// Chooses the row that the functions below describe. If any of its draws is no distribution
  /// (NaN, an infinite location, a scale of 0), it returns false and they must not be called.
  [[nodiscard]] bool select(Index row);

  /// Likewise, for a row's draws. They are normal if `degrees_of_freedom` is empty.
  [[nodiscard]] bool assign(std::span<const double> locations, std::span<const double> scales,
                            std::span<const double> degrees_of_freedom);

  [[nodiscard]] std::span<const Component> components() const { return components_; }
  [[nodiscard]] RegressionPrediction summary(double level) const;
  [[nodiscard]] double mean() const;

  /// The standard deviation if every draw were normal, which is finite however heavy the tails.
  [[nodiscard]] double spread() const;

  [[nodiscard]] double log_density(double x) const;
  [[nodiscard]] std::vector<double> log_densities(double x) const;  ///< Of each draw.

  /// The probability on that side of `x`.
  [[nodiscard]] double mass(Side side, double x) const;

  /// The point that has `probability`, which is between 0 and 1, below it.
  [[nodiscard]] double quantile(double probability) const;

 private:
  /// The point that has `tail`, which is at most a half, on that side of it.
  [[nodiscard]] double quantile(Side side, double tail) const;

  Tensor locations_;
  Tensor scales_;
  std::optional<Tensor> degrees_of_freedom_;
  std::vector<Component> components_;
};

}  // namespace dubito
