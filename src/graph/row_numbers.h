#pragma once

#include <numeric>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// The per-row variable that counts the fitted rows from 0, by which a row finds its line of a
/// table.
inline constexpr const char* row_number = ":row";

inline Data with_row_numbers(Data data, Index rows) {
  std::vector<double> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  data.emplace(row_number, Tensor({rows}, std::move(numbers)));
  return data;
}

}  // namespace dubito
