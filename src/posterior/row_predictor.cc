#include "posterior/row_predictor.h"

#include <deque>
#include <mutex>
#include <numeric>
#include <utility>

#include "backend/cpu/kept_program.h"
#include "backend/draw_results.h"
#include "core/system/threads.h"
#include "graph/row_data.h"
#include "kernels/table.h"
#include "posterior/evaluate.h"

namespace dubito {
namespace {

/// A program, and the workspaces that no thread is using.
template <class T>
class SharedProgram {
 public:
  SharedProgram(const Data& table, std::span<const Value> outputs, Index rows, bool bfloat16)
      : compiled_(table, outputs, rows, bfloat16), bfloat16_(bfloat16) {}

  [[nodiscard]] const KeptProgram<T>& compiled() const { return compiled_; }

  /// Whether it is what a call of at least one tile would compile.
  [[nodiscard]] bool serves(Index rows, bool bfloat16) const {
    return bfloat16 == bfloat16_ &&
           (compiled_.lanes() == 1 || compiled_.program().has_tiles_for(rows));
  }

  /// On one tile of the inputs' `rows`.
  void run(const Data& inputs, Index rows, Index tile, Index draws, std::uint64_t seed,
           DrawResults<T>& results) {
    const Index first = tile * compiled_.lanes();
    std::vector<Index> own(std::min(compiled_.lanes(), rows - first));
    std::iota(own.begin(), own.end(), first);
    std::unique_ptr<Workspace> workspace = borrow(inputs);
    compiled_.run(*workspace, own, tile, draws, seed, results.starts(first));
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

  void keep_one_workspace() {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) idle_.resize(1);
  }

 private:
  using Workspace = typename KeptProgram<T>::Workspace;

  std::unique_ptr<Workspace> borrow(const Data& inputs) {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>(compiled_, inputs);
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    workspace->read_from(inputs);
    return workspace;
  }

  KeptProgram<T> compiled_;
  bool bfloat16_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

template <class T>
class RowPredictorOf final : public RowPredictor {
 public:
  RowPredictorOf(const PosteriorContents& posterior, std::vector<Value> outputs)
      : table_(posterior.table),
        outputs_(std::move(outputs)),
        variables_(row_variables(outputs_)),
        stored_rows_(posterior.stored_rows()),
        noisy_(posterior.draws_noise()),
        is_large_(Program<T>::suits_one_lane(outputs_, kernels::lane_multiple)) {}

  std::optional<std::vector<Tensor>> evaluate(const Data& inputs,
                                              const DrawOptions& options) override {
    const Index rows = checked_rows(variables_, inputs);
    if (rows < 1 || (is_large_ && rows >= kernels::lane_multiple)) return std::nullopt;
    const Index draws = count_draws(options, stored_rows_, noisy_);
    const bool is_few = rows <= kernels::lane_multiple;
    SharedProgram<T>& program = is_few ? quicker_for(rows, draws)
                                       : in_tiles(rows, options.precision == Precision::bfloat16);
    const KeptProgram<T>& compiled = program.compiled();
    const Index tiles = divide_up(rows, compiled.lanes());

    // Work that repays no thread asks only for the refusal.
    constexpr double least_cycles = 500'000;
    const bool repays = tiles > 1 && compiled.cycles(rows, draws) > least_cycles;
    const int allowed = repays || options.threads != 0 ? thread_count(options.threads) : 1;
    const Index threads = repays ? std::min<Index>(allowed, tiles) : 1;
    DrawResults<T> results(outputs_, rows, draws, compiled.workspace_bytes() * threads);
    const auto run_tile = [&](Index tile, int /*worker*/) {
      program.run(inputs, rows, tile, draws, options.seed, results);
    };
    parallel_for(tiles, static_cast<int>(threads), std::cref(run_tile));
    // Wide tiles for every thread would hold much memory, and cost little beside their rows.
    if (!is_few) program.keep_one_workspace();
    return std::move(results).tensors();
  }

 private:
  SharedProgram<T>& quicker_for(Index rows, Index draws) {
    std::call_once(made_, [&] { single_.emplace(table_, outputs_, 1, /*bfloat16=*/false); });
    if (rows == 1 || is_large_) return *single_;
    SharedProgram<T>& tile = in_tiles(kernels::lane_multiple, /*bfloat16=*/false);
    return single_->compiled().cycles(rows, draws) <= tile.compiled().cycles(rows, draws) ? *single_
                                                                                          : tile;
  }

  /// One program for each width of tile, so that earlier calls cannot change a call's numbers.
  SharedProgram<T>& in_tiles(Index rows, bool bfloat16) {
    const std::lock_guard lock(mutex_);
    for (SharedProgram<T>& kept : tiled_) {
      if (kept.serves(rows, bfloat16)) return kept;
    }
    return tiled_.emplace_back(table_, outputs_, rows, bfloat16);
  }

  const Data& table_;
  std::vector<Value> outputs_;
  std::vector<Value> variables_;
  Index stored_rows_;
  bool noisy_;
  bool is_large_;

  std::once_flag made_;
  std::optional<SharedProgram<T>> single_;
  std::mutex mutex_;
  std::deque<SharedProgram<T>> tiled_;
};

}  // namespace

std::unique_ptr<RowPredictor> RowPredictor::make(const PosteriorContents& posterior,
                                                 std::vector<Value> outputs) {
  if (posterior.precision() == ElementType::float32) {
    return std::make_unique<RowPredictorOf<float>>(posterior, std::move(outputs));
  }
  return std::make_unique<RowPredictorOf<double>>(posterior, std::move(outputs));
}

}  // namespace dubito
