#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "graph/node.h"
#include "kernels/table.h"

namespace dubito {

/// The type of an element-wise result, by NumPy's rule. `who` heads the error.
Type broadcast_type(std::string_view who, const Type& a, const Type& b);

/// An element-wise loop over two broadcast inputs, reduced to as few calls of a two-axis kernel
/// as their strides allow. The lanes are one more axis, which a global input lacks.
class BroadcastLoop {
 public:
  BroadcastLoop(const Type& result, const Type& a, const Type& b, Index lanes);

  template <class T, class Kernel>
  void run(Kernel kernel, const T* a, const T* b, T* out) const {
    for (const auto& [a_start, b_start] : starts_) {
      kernel({a + a_start, rows_.strides[0], columns_.strides[0]},
             {b + b_start, rows_.strides[1], columns_.strides[1]}, out, rows_.length,
             columns_.length);
      out += rows_.length * columns_.length;
    }
  }

 private:
  struct Axis {
    Index length = 1;
    std::array<Index, 2> strides{};
  };

  Axis columns_;
  Axis rows_;
  std::vector<std::array<Index, 2>> starts_{{0, 0}};
};

}  // namespace dubito
