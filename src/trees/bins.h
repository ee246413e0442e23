#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito::trees {

/// Features that a tree may split on: one number, or several indicators of which at most one is 1.
struct Variable {
  Index feature = 0;
  Index indicators = 0;  ///< 0 for a number.
};

/// Rows with each variable reduced to a byte, so that a split is found from a histogram.
struct BinnedRows {
  static constexpr Index most_bins = 256;

  struct Column {
    Variable variable;
    /// A number's bin is how many of them it is above. That of indicators is 0, or 1 more than the
    /// position of the one that is set.
    std::vector<float> thresholds{};

    [[nodiscard]] Index bins() const { return variable.indicators + std::ssize(thresholds) + 1; }
  };

  Index rows = 0;
  std::vector<Column> columns{};
  std::vector<std::uint8_t> bins{};  ///< [columns, rows]

  [[nodiscard]] const std::uint8_t* of(Index column) const { return &bins[column * rows]; }
};

/// The given rows of `features` [rows, width].
BinnedRows bin_rows(const Tensor& features, std::span<const Index> rows,
                    std::span<const Variable> variables);

/// Cuts sorted values into at most `parts` runs of about equal length, and gives where each but the
/// first begins. Ties stay together, and a value that many share takes only one run.
std::vector<Index> equal_runs(std::span<const float> sorted, Index parts);

}  // namespace dubito::trees
