#pragma once

#include "dubito/fit.h"
#include "dubito/value.h"

namespace dubito {

/// A per-row value that depends on no site, as [rows, its shape...], for `inputs` of the variable
/// `name`. A row takes about `row_work` multiply-adds. `tell` is given the count of rows done every
/// second or so, and may throw.
Tensor frozen_rows(const Value& value, const std::string& name, const Tensor& inputs,
                   Index row_work, const FitOptions& options,
                   const std::function<void(Index)>& tell);

}  // namespace dubito
