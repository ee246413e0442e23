#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/key.h"
#include "dubito/value.h"

/// Running a graph for its numbers alone, in double, outside any fit.
namespace dubito {

/// What to run a graph on.
struct Runs {
  /// Per-row variables as [rows, shape...], having passed checked_rows, and global ones as
  /// [draws, shape...].
  Data data{};
  Index rows = 1;
  Index draws = 1;
  Key key{};
};

/// Each per-row output as [draws, rows, shape...], and each global one as [draws, shape...]. Noise
/// is new for each draw, and if per row for each row.
std::vector<Tensor> compute_draws(std::span<const Value> outputs, const Runs& runs);

/// The variables that the values depend on, one for each name.
std::vector<Value> variables_of(std::span<const Value> values);

/// The numbers of a global value, if no variable or noise enters it.
std::optional<Tensor> known_numbers(const Value& value);

/// The same numbers in another shape.
Tensor reshaped(const Tensor& tensor, Shape shape);

}  // namespace dubito
