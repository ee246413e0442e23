#pragma once

#include <functional>

#include "core/key.h"
#include "dubito/tensor.h"

namespace dubito {

/// Where a value lives: an offset into one of a worker's regions of memory.
struct Location {
  Index region = 0;
  Index offset = 0;
};

/// What one node sees while it runs. A per-row value is a tile, [its shape...][lanes].
template <class T>
struct Frame {
  T* const* regions = nullptr;
  const Location* inputs = nullptr;
  T* out = nullptr;
  T* scratch = nullptr;
  Index rows = 0;  ///< The lanes that hold real rows. The rest repeat the last of them.
  Index tile = 0;  ///< Its number within the batch.
  Key key;

  [[nodiscard]] const T* in(std::size_t index) const {
    return regions[inputs[index].region] + inputs[index].offset;
  }
};

/// What the compiler tells an op.
struct Lowering {
  Index lanes = 0;
  bool trailer_wanted = false;  ///< A later node reads this one's trailer.
};

/// A node made ready to run, with everything that its shapes decide worked out.
template <class T>
struct Code {
  std::function<void(const Frame<T>&)> run;
  Index scratch = 0;  ///< Elements of working memory.
  Index trailer = 0;  ///< Elements after the output, for notes that its gradient needs.
  Index work = 0;     ///< Multiply-adds for each row, where they are many.
};

}  // namespace dubito
