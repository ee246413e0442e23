#pragma once

#include <span>
#include <vector>

#include "core/aligned.h"
#include "graph/program.h"

namespace dubito {

/// The memory to run a Program in, allocated once. The program and the data must outlive it.
template <class T>
class Executor {
 public:
  /// `data` supplies the per-row variables, and has passed checked_rows.
  Executor(const Program<T>& program, const Data& data, int threads = 1);

  /// Takes the per-row variables from other data.
  void read_from(const Data& data);

  /// Points the program's global variable number `index` at its values.
  void bind(Index index, const T* values);

  /// Runs the whole graph on a batch of the data's rows. If the same batch keeps coming, and is
  /// small, its loaded tiles are kept. The first outputs, which must be global, go to
  /// `destinations` instead of the executor's own memory.
  void run(std::span<const Index> rows, Key key, std::span<T* const> destinations = {});

  /// Loads one tile of rows, on which run_loaded then runs for any number of draws. Tiles with
  /// different numbers get different per-row noise.
  void load(std::span<const Index> rows, Index tile = 0);
  void run_loaded(Key key);

  /// A per-row output is a tile, and is whole only after run_loaded.
  [[nodiscard]] const T* output(Index index) const;
  [[nodiscard]] double row_total(Index index) const { return shards_[0].row_totals[index]; }

 private:
  struct Worker {
    AlignedVector<T> tile;
    AlignedVector<T> scratch;
    std::vector<T*> regions;
    Index rows = 0;
    Index tile_number = 0;
    bool first_tile = false;
  };
  struct Shard {
    AlignedVector<T> sums;
    std::vector<double> row_totals;
  };

  /// What this run does with `kept_`.
  enum class Keeping { nothing, fill, reuse };

  void notice_repeat(std::span<const Index> rows);
  void fetch_tile(std::span<const Index> rows, Worker& worker);
  [[nodiscard]] bool is_taken(Index index, const Worker& worker) const;
  void run_stage(Stage stage, Worker& worker, std::span<T* const> destinations = {});
  void load_tile(std::span<const Index> rows, Worker& worker);
  void run_shard(Index index, std::span<const Index> rows, Worker& worker);
  void add_shards();

  const Program<T>& program_;
  std::vector<const Tensor*> columns_;
  AlignedVector<T> shared_;
  std::vector<Worker> workers_;
  std::vector<Shard> shards_;
  int node_threads_;  ///< Threads go into the nodes if there are no shards to take.
  Key key_;
  std::vector<Index> last_rows_;
  Keeping keeping_ = Keeping::nothing;
  AlignedVector<T> kept_;  ///< The loaded region of each tile.
};

}  // namespace dubito
