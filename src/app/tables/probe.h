#pragma once

#include <memory>
#include <span>
#include <vector>

#include "posterior/contents.h"
#include "posterior/row_predictor.h"

namespace dubito {

/// Asks a fitted table's network what it predicts for rows that are made up. They are few, so
/// it runs on the host.
class NetworkProbe {
 public:
  /// The posterior must outlive it, and stay as it is.
  NetworkProbe(const PosteriorContents& posterior, int threads);

  /// The parameter of the outcome that has no bounds: its location, or its logits.
  [[nodiscard]] const std::string& parameter() const { return parameter_; }
  [[nodiscard]] Index outputs() const;

  /// That parameter's mean over a few draws, as [rows, outputs], for features [rows, width]. Logits
  /// are centred.
  [[nodiscard]] std::vector<double> locations(std::vector<double> features, Index draws) const;

 private:
  friend class FeatureSweep;

  [[nodiscard]] std::vector<double> locations_at(const Data& inputs, Index rows, Index draws) const;

  const PosteriorContents& posterior_;
  std::string parameter_;
  int threads_;
  mutable std::unique_ptr<RowPredictor> predictor_;  ///< Made by the first question.
};

/// The positions of up to `most` of the rows, evenly spaced.
std::vector<Index> spaced_rows(Index rows, Index most);

/// Those rows of a tensor, end to end.
std::vector<double> rows_of(const Tensor& tensor, std::span<const Index> rows);

}  // namespace dubito
