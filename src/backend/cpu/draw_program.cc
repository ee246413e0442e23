#include "backend/cpu/draw_program.h"

#include "backend/backend.h"
#include "core/io/mappings.h"
#include "graph/passes.h"
#include "ops/forest_sharing.h"
#include "ops/line_fusion.h"
#include "ops/streamline.h"

namespace dubito {

template <class T>
Program<T> compile_for_rows(std::span<const Value> outputs, Index rows, bool bfloat16) {
  const std::vector<Value> fused = streamline(fuse(share_forests(merge_duplicates(outputs))));
  return Program<T>::suits_one_lane(fused, rows)
             ? Program<T>::compile_for_one_row(fuse_lines(fused))
             : Program<T>::compile(fused, {}, rows, bfloat16);
}

template <class T>
DrawProgram<T>::DrawProgram(const Data& table, std::span<const Value> outputs, Index rows,
                            bool bfloat16)
    : program_(compile_for_rows<T>(outputs, rows, bfloat16)),
      stored_rows_(table.begin()->second.shape()[0]) {
  for (const VariableSlot& slot : program_.global_variables) {
    columns_.push_back({table.at(slot.name).template values<T>().data(), slot.type.size()});
  }
  for (const Value& output : outputs) {
    outputs_.push_back({type_of(output).size(), output.per_row()});
  }
}

template <class T>
void DrawProgram<T>::run_stored(Executor<T>& executor, Index stored, Key key) const {
  for (Index i = 0; i < std::ssize(columns_); ++i) {
    executor.bind(i, columns_[i].rows + stored * columns_[i].size);
  }
  executor.run_loaded(key);
}

template <class T>
void DrawProgram<T>::run(Executor<T>& executor, Index rows, Index draws, std::uint64_t seed,
                         std::span<T* const> results) const {
  const Key key = draws_key(seed);
  for (Index draw = 0; draw < draws; ++draw) {
    run_stored(executor, stored_row(draw, draws, stored_rows_), key.with(draw));
    for (Index i = 0; i < std::ssize(outputs_); ++i) {
      const Index size = outputs_[i].size;
      copy_from_tile(executor.output(i), outputs_[i], program_.lanes, rows,
                     results[i] + draw * size, draws * size);
    }
  }
  require_unchanged_file();
}

// One file holds all the columns.
template <class T>
void DrawProgram<T>::require_unchanged_file() const {
  if (!columns_.empty()) require_unchanged(std::as_bytes(std::span(columns_.front().rows, 1)));
}

template Program<float> compile_for_rows(std::span<const Value>, Index, bool);
template Program<double> compile_for_rows(std::span<const Value>, Index, bool);
template class DrawProgram<float>;
template class DrawProgram<double>;

}  // namespace dubito
