#include "backend/cpu/kept_program.h"

#include "core/shape.h"
#include "kernels/table.h"

namespace dubito {

template <class T>
KeptProgram<T>::Workspace::Workspace(const KeptProgram& owner, const Data& inputs)
    : executor_(owner.compiled_.program(), inputs) {
  if (owner.draw_lanes_) for_draw_lanes_.emplace(*owner.draw_lanes_, inputs);
}

template <class T>
void KeptProgram<T>::Workspace::read_from(const Data& inputs) {
  executor_.read_from(inputs);
  if (for_draw_lanes_) for_draw_lanes_->read_from(inputs);
}

template <class T>
KeptProgram<T>::KeptProgram(const Data& table, std::span<const Value> outputs, Index rows,
                            bool bfloat16)
    : compiled_(table, outputs, rows, bfloat16), stored_rows_(table.begin()->second.shape()[0]) {
  const Program<T>& program = compiled_.program();
  const double draw_by_draw = cycles_of(program, stored_rows_);
  const bool is_mostly_drawn = draw_by_draw > 2 * cycles_of(program, 0);
  if (rows > 1 || 2 * stored_rows_ < kernels::lane_multiple || !is_mostly_drawn) return;
  draw_lanes_ = DrawLanes<T>::make(table, outputs);
  if (draw_lanes_ && draw_lanes_->cycles() > draw_by_draw) draw_lanes_.reset();
}

template <class T>
double KeptProgram<T>::workspace_bytes() const {
  return bytes_of(compiled_.program()) + (draw_lanes_ ? draw_lanes_->workspace_bytes() : 0);
}

template <class T>
double KeptProgram<T>::cycles(Index rows, Index draws) const {
  return static_cast<double>(divide_up(rows, lanes())) *
         (uses_draw_lanes(draws) ? draw_lanes_->cycles() : cycles_of(compiled_.program(), draws));
}

template <class T>
void KeptProgram<T>::run(Workspace& workspace, std::span<const Index> rows, Index tile, Index draws,
                         std::uint64_t seed, std::span<T* const> results) const {
  if (uses_draw_lanes(draws)) {
    draw_lanes_->run(*workspace.for_draw_lanes_, rows[0], results);
    return compiled_.require_unchanged_file();
  }
  workspace.executor_.load(rows, tile);
  compiled_.run(workspace.executor_, std::ssize(rows), draws, seed, results);
}

template class KeptProgram<float>;
template class KeptProgram<double>;

}  // namespace dubito
