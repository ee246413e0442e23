#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/shape.h"

namespace dubito {

/// A copy of the given entries of the first axis, in that order.
inline Tensor pick_rows(const Tensor& tensor, std::span<const Index> rows) {
  const Shape row = without_first_axis(tensor.shape());
  const Index row_bytes = element_count(row) * byte_size(tensor.type());
  const auto bytes = std::make_shared<std::vector<std::byte>>(rows.size() * row_bytes);
  auto out = bytes->begin();
  for (const Index source : rows) {
    out = std::ranges::copy(tensor.bytes().subspan(source * row_bytes, row_bytes), out).out;
  }
  return {concatenated({std::ssize(rows)}, row), tensor.type(), *bytes, bytes};
}

/// The same, but a view if the rows follow one another.
inline Tensor view_or_pick_rows(const Tensor& tensor, std::span<const Index> rows) {
  const auto jumps = [](Index row, Index next) { return next != row + 1; };
  const bool in_a_run = !rows.empty() && std::ranges::adjacent_find(rows, jumps) == rows.end();
  return in_a_run ? tensor.rows(rows.front(), std::ssize(rows)) : pick_rows(tensor, rows);
}

}  // namespace dubito
