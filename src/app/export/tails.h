#pragma once

#include "app/export/wires.h"
#include "predictive/likelihoods/draw_set.h"

namespace dubito::exported {

/// The standard normal, or a Student's t for each draw. ONNX has neither's distribution function
/// in double, so each tail is a polynomial that is fitted here. Arguments are [draws, rows].
class StandardTails {
 public:
  /// With no degrees of freedom, it is the normal.
  explicit StandardTails(Writer& writer, std::vector<double> freedoms = {});

  [[nodiscard]] Wire survival(const Wire& z) const;  ///< P(Z > z).
  [[nodiscard]] Wire log_survival(const Wire& z) const;
  [[nodiscard]] Wire density(const Wire& z) const;
  [[nodiscard]] Wire variance() const;

  /// [rows]: the quantile of a mixture of these, whose `weights` have a mean of 1 in each row.
  [[nodiscard]] Wire mixture_quantile(const Wire& locations, const Wire& scales,
                                      const Wire& weights, Side side, double tail) const;

 private:
  [[nodiscard]] Wire for_each_draw(const std::function<double(double freedom)>& of) const;
  [[nodiscard]] Wire squared_score(const Wire& z) const;
  [[nodiscard]] Wire log_tail(const Wire& z) const;

  Writer* writer_;
  bool is_normal_;
  std::vector<double> freedoms_;
  Wires coefficients_;  ///< The highest power's first.
};

}  // namespace dubito::exported
