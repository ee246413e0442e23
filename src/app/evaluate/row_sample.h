#pragma once

#include "app/datasets/examples.h"

namespace dubito {

/// Keeps up to so many of a table's rows as they pass, each with the same chance (Vitter 1985).
class RowSample {
 public:
  explicit RowSample(const Encoding& encoding);

  /// The rows must have their cells.
  void add(const Examples& chunk);

  [[nodiscard]] Examples rows() &&;

 private:
  Index width_;
  Index most_rows_;
  Index seen_ = 0;
  std::vector<double> features_;
  Examples kept_;  ///< But for the features.
};

}  // namespace dubito
