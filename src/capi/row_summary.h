#pragma once

#include <vector>

#include "capi/fields.h"
#include "posterior/conformal.h"
#include "posterior/contents.h"
#include "predictive/dispersal.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/output_columns.h"
#include "predictive/recalibration.h"

namespace dubito {

/// The logits, or else the graph's parameters of a likelihood, and then any novelty's share and log
/// temperature. Throws InputError for a posterior that predicts something else.
std::vector<Value> summarised_values(const PosteriorContents& posterior);

/// Those of the predict command, and in its order, but for a conformal set's members.
Fields output_fields(const PosteriorContents& posterior);

/// Turns the draws of one row into its outputs, in memory that is used again.
class RowSummary {
 public:
  /// The posterior must outlive this.
  explicit RowSummary(const PosteriorContents& posterior);

  /// Where to put the row's draws of one of summarised_values, as [draws, its shape...].
  std::vector<double>& parameter(std::size_t index) { return parameters_[index]; }

  void write(double level, bool outside_training, double* out);

  /// Fills that row of `out`, which is [rows, targets, tails].
  void write_tails(double level, const Tails& tails, Index row, double* out);

 private:
  struct Cursor;

  /// The fit's own, and then those of a calibration.
  [[nodiscard]] std::array<std::span<const double>, 2> factors() const;

  void write_classes(Cursor& out);
  void write_set(double level, Cursor& out);
  RegressionPrediction summarise_target(Index target, double level);

  const Encoding* encoding_;
  const Calibration* calibration_;
  const Novelty* novelty_;
  ElementType precision_;
  bool classifies_;
  Index width_;  ///< Classes or targets.
  std::vector<std::vector<double>> parameters_;

  ClassMixture classes_;
  ClassPrediction prediction_;
  Dispersal dispersal_;
  Tempering tempering_;
  ConformalSet set_;

  std::vector<RegressionMixture> targets_;
  std::vector<LikelihoodParameter> layout_;
  std::vector<double> of_target_;  ///< One target's [draws, layout], in its own units.
};

}  // namespace dubito
