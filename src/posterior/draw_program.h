#pragma once

#include <span>
#include <vector>

#include "graph/executor.h"
#include "posterior/contents.h"

namespace dubito {

/// Some values of a posterior, compiled to run under one draw after another. Threads may share it,
/// each with its own Executor. The posterior must outlive it.
template <class T>
class DrawProgram {
 public:
  /// For calls of up to `rows`, which decides only the width of a tile.
  DrawProgram(const PosteriorContents& posterior, std::span<const Value> outputs, Index rows);

  [[nodiscard]] const Program<T>& program() const { return program_; }

  /// The memory that each Executor takes.
  [[nodiscard]] double executor_bytes() const;

  /// Runs every draw on the tile that `executor` has loaded, allocating nothing. Each of `results`
  /// gets its output as [rows, draws, its shape...].
  void run(Executor<T>& executor, Index rows, Index draws, std::uint64_t seed,
           std::span<T* const> results) const;

 private:
  /// The stored rows of a global variable.
  struct Column {
    const T* rows = nullptr;
    Index size = 0;
  };
  struct Output {
    Index size = 0;
    bool per_row = false;
  };

  Program<T> program_;
  Index stored_rows_;
  std::vector<Column> columns_;
  std::vector<Output> outputs_;
};

}  // namespace dubito
