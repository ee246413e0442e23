#pragma once

#include <span>

#include "dubito/fit.h"
#include "dubito/value.h"

namespace dubito {

/// Per-row values that depend on no site, each as [rows, its shape...]. A row takes about
/// `row_work` multiply-adds. `tell` is given the count of rows done every few seconds, and may
/// throw.
std::vector<Tensor> frozen_rows(std::span<const Value> values, const Data& inputs, Index row_work,
                                const FitOptions& options, const std::function<void(Index)>& tell);

inline Tensor frozen_rows(const Value& value, const Data& inputs, Index row_work,
                          const FitOptions& options, const std::function<void(Index)>& tell) {
  return frozen_rows({&value, 1}, inputs, row_work, options, tell)[0];
}

}  // namespace dubito
