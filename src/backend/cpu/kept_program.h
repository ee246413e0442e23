#pragma once

#include <memory>
#include <optional>
#include <span>

#include "backend/cpu/draw_lanes.h"
#include "backend/cpu/draw_program.h"

namespace dubito {

/// A DrawProgram that is kept for many calls, and so repays more preparation. Threads may share it,
/// each with its own Workspace.
template <class T>
class KeptProgram {
 public:
  class Workspace {
   public:
    /// `inputs` are as an Executor takes them.
    Workspace(const KeptProgram& owner, const Data& inputs);
    void read_from(const Data& inputs);

   private:
    friend KeptProgram;

    Executor<T> executor_;
    std::optional<typename DrawLanes<T>::Workspace> for_draw_lanes_;
  };

  /// As DrawProgram's.
  KeptProgram(const Data& table, std::span<const Value> outputs, Index rows, bool bfloat16 = false);

  [[nodiscard]] Index lanes() const { return compiled_.program().lanes; }
  [[nodiscard]] const Program<T>& program() const { return compiled_.program(); }
  [[nodiscard]] double workspace_bytes() const;

  /// A guess at the time of so many rows, from the graph alone.
  [[nodiscard]] double cycles(Index rows, Index draws) const;

  /// Loads a tile of rows as an Executor does, and runs the draws on it as a DrawProgram does.
  void run(Workspace& workspace, std::span<const Index> rows, Index tile, Index draws,
           std::uint64_t seed, std::span<T* const> results) const;

 private:
  [[nodiscard]] bool uses_draw_lanes(Index draws) const {
    return draw_lanes_ && draws == stored_rows_;
  }

  DrawProgram<T> compiled_;
  Index stored_rows_;
  std::unique_ptr<const DrawLanes<T>> draw_lanes_;
};

}  // namespace dubito
