#pragma once

#include <span>
#include <vector>

#include "predictive/class_mixture.h"

namespace dubito {

/// Flattens the pooled probabilities of an unfamiliar row to p^(1 / T), by setting its draws
/// against each other. So the doubt that it adds counts as epistemic, where Tempering's would be
/// aleatoric.
class Dispersal {
 public:
  /// Changes logits [draws, classes] in place, unless `log_temperature` is 0.
  void apply(std::span<double> logits, Index classes, double log_temperature, ElementType rounding);

 private:
  void take(std::span<double> logs, std::size_t k);
  void hand_out(std::span<double> logs);

  ClassMixture mixture_;
  std::vector<double> pooled_;
  std::vector<double> wanted_;
  std::vector<double> freed_;  ///< The mass that each draw gave up.
};

/// That for every row of logits [rows, draws, classes].
Tensor dispersed(const Tensor& logits, std::span<const double> log_temperatures);

}  // namespace dubito
