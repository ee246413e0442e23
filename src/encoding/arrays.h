#pragma once

#include <span>
#include <string>
#include <vector>

#include "encoding/encoding.h"

/// Arrays whose last axis counts features, each of which is encoded as a table's number is.
namespace dubito {

/// A view of [rows, features] or [rows, time, features]. NaN is a missing number.
struct FeatureArray {
  std::string source{};  ///< The file's name, fit to print.
  Tensor x{};
  std::span<const Index> lengths{};  ///< The real steps of each row; empty if all are real.

  [[nodiscard]] bool has_time() const { return x.shape().size() == 3; }
  [[nodiscard]] Index features() const { return x.shape().back(); }
  [[nodiscard]] Index padded_length() const { return has_time() ? x.shape()[1] : 1; }
  [[nodiscard]] Index length(Index row) const {
    return lengths.empty() ? padded_length() : lengths[row];
  }

  /// Throws, with its place, for a number that is infinite or too large.
  [[nodiscard]] double number(Index row, Index step, Index feature) const;

  /// As "x[4, 2]".
  [[nodiscard]] std::string place(Index row, Index step, Index feature) const;
};

/// "x0", "x1" and so on.
std::string feature_name(Index feature);

/// A column for each feature, from the real steps of the training `rows`. None is left out, since
/// they are matched by position.
std::vector<ColumnEncoding> learn_features(const FeatureArray& array, std::span<const Index> rows);

/// Whether the columns are such as learn_features gives.
bool are_features(const std::vector<ColumnEncoding>& columns);

}  // namespace dubito
