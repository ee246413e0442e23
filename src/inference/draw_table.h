#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/shape.h"
#include "inference/chain.h"

namespace dubito {

/// Sorts the chains' draws into a column for each parameter. Threads may fill different rows.
template <class T>
class DrawTable {
 public:
  DrawTable(const CompiledPlan<T>& compiled, Index rows) : rows_(rows) {
    for (const Problem<T>& problem : compiled.problems) {
      for (const Segment& segment : problem.segments) {
        columns_.push_back({segment, std::vector<T>(element_count(Shape{rows, segment.size}))});
      }
    }
  }

  /// `draw` is as Chain::draw gives it.
  void store(std::span<const T> draw, Index row) {
    for (auto& [segment, values] : columns_) {
      std::ranges::copy(draw.first(segment.size), &values[row * segment.size]);
      draw = draw.subspan(segment.size);
    }
  }

  Data take() && {
    Data table;
    for (auto& [segment, values] : columns_) {
      table.emplace(segment.parameter.name,
                    Tensor(concatenated({rows_}, segment.parameter.shape), std::move(values)));
    }
    return table;
  }

 private:
  struct Column {
    const Segment& segment;
    std::vector<T> values;
  };

  Index rows_;
  std::vector<Column> columns_;
};

}  // namespace dubito
