#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "dubito/value.h"

/// Checks on the data that fills a graph's variables. Each throws InputError, naming the tensor.
namespace dubito {

/// The number of rows, once `data` is seen to hold finite rows of the right shape for each of the
/// per-row `variables`. 0 if there are none.
Index checked_rows(std::span<const Value> variables, const Data& data);

bool has_nan(const Tensor& tensor);

void require_finite(const std::string& name, const Tensor& tensor);

/// `wanted` says in words what `accepts` accepts.
void require_each(const std::string& name, const Tensor& tensor, std::string_view wanted,
                  const std::function<bool(double)>& accepts);

}  // namespace dubito
