#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// Some rows of a table or an array, with each cell as CellReader gives it.
struct CellValues {
  std::function<double(Index row, Index column)> read;
  std::vector<Index> rows;  ///< Those that `read` is asked for, in order.

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] std::vector<double> column(Index number) const;
  void row(Index position, std::span<double> values) const;

  /// Only the rows at these positions.
  [[nodiscard]] CellValues pick(std::span<const Index> positions) const;
};

/// A partition of some rows.
struct Levels {
  std::vector<std::int32_t> codes;  ///< For each row, from 0.
  std::vector<Index> counts;        ///< For each code.

  [[nodiscard]] Index size() const { return std::ssize(counts); }
  /// The chance that two different rows have one code.
  [[nodiscard]] double collision_rate() const;
  /// The share of the rows whose code another row has too.
  [[nodiscard]] double repeated_share() const;
};

/// By value, in rising order. NaN comes last.
Levels levels_of(std::span<const double> values);

/// The rows that agree in both.
Levels crossed(const Levels& first, const Levels& second);

template <class T>
std::vector<T> picked(const std::vector<T>& all, std::span<const Index> positions,
                      Index width = 1) {
  std::vector<T> values;
  if (all.empty()) return values;
  values.reserve(positions.size() * width);
  for (const Index i : positions)
    values.insert(values.end(), all.begin() + i * width, all.begin() + (i + 1) * width);
  return values;
}

/// The numbers below `count`, from the commonest among `labels` to the rarest.
std::vector<Index> commonest_first(std::span<const double> labels, Index count);

}  // namespace dubito
