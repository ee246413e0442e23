#include "graph/executor.h"

#include <algorithm>

#include "core/shape.h"
#include "core/system/denormals.h"
#include "core/system/threads.h"
#include "kernels/table.h"

namespace dubito {

template <class T>
Executor<T>::Executor(const Program<T>& program, const Data& data, int threads)
    : program_(program),
      shared_(program.sizes[region::shared]),
      workers_(std::min<Index>(threads, program.shards)),
      shards_(program.shards),
      node_threads_(program.shards == 1 ? threads : 1) {
  read_from(data);
  for (Shard& shard : shards_) {
    shard.sums.resize(program.sizes[region::sums]);
    shard.row_totals.resize(program.row_totals.size());
  }
  for (Worker& worker : workers_) {
    worker.tile.resize(program.sizes[region::tile]);
    worker.scratch.resize(program.scratch);
    worker.regions = {shared_.data(), worker.tile.data(), shards_[0].sums.data(),
                      worker.tile.data()};
    worker.regions.resize(region::first_variable + program.global_variables.size());
    for (const Tensor& constant : program.constants)
      worker.regions.push_back(const_cast<T*>(constant.values<T>().data()));
  }
  const FlushDenormals flush;
  run_stage(Stage::constant, workers_[0]);
}

template <class T>
void Executor<T>::read_from(const Data& data) {
  columns_.clear();
  for (const VariableSlot& slot : program_.row_variables) columns_.push_back(&data.at(slot.name));
  last_rows_.clear();
}

template <class T>
void Executor<T>::bind(Index index, const T* values) {
  // No instruction writes to a variable's region.
  for (Worker& worker : workers_) {
    worker.regions[region::first_variable + index] = const_cast<T*>(values);
  }
}

template <class T>
void Executor<T>::run(std::span<const Index> rows, Key key, std::span<T* const> destinations) {
  const FlushDenormals flush;
  key_ = key;
  notice_repeat(rows);
  run_stage(Stage::global, workers_[0]);
  parallel_for(
      program_.shards, static_cast<int>(workers_.size()),
      [this, &rows](Index shard, int worker) { run_shard(shard, rows, workers_[worker]); });
  add_shards();
  workers_[0].regions[region::sums] = shards_[0].sums.data();
  run_stage(Stage::total, workers_[0], destinations);
  for (Index i = 0; i < std::ssize(destinations); ++i) {
    std::copy_n(output(i), program_.undelivered[i], destinations[i]);
  }
}

template <class T>
void Executor<T>::load(std::span<const Index> rows, Index tile) {
  const FlushDenormals flush;
  workers_[0].tile_number = tile;
  workers_[0].regions[region::loaded] = workers_[0].tile.data();
  load_tile(rows, workers_[0]);
}

template <class T>
void Executor<T>::run_loaded(Key key) {
  const FlushDenormals flush;
  key_ = key;
  run_stage(Stage::global, workers_[0]);
  run_stage(Stage::rows, workers_[0]);
}

template <class T>
const T* Executor<T>::output(Index index) const {
  const Location& location = program_.outputs[index];
  return workers_[0].regions[location.region] + location.offset;
}

template <class T>
bool Executor<T>::is_taken(Index index, const Worker& worker) const {
  const auto& [branch, place] = program_.branches[index];
  if (branch.within && !is_taken(*branch.within, worker)) return false;
  const T* condition = worker.regions[place.region] + place.offset;
  return std::any_of(condition, condition + worker.rows,
                     [wanted = branch.if_positive](T number) { return (number > 0) == wanted; });
}

template <class T>
void Executor<T>::run_stage(Stage stage, Worker& worker, std::span<T* const> destinations) {
  Frame<T> frame{.regions = worker.regions.data(),
                 .scratch = worker.scratch.data(),
                 .rows = worker.rows,
                 .first_row = worker.tile_number * program_.lanes,
                 .first_tile = worker.first_tile,
                 .threads = node_threads_,
                 .key = key_};
  for (const Instruction<T>& instruction : program_.stages[static_cast<std::size_t>(stage)]) {
    if (instruction.branch && !is_taken(*instruction.branch, worker)) continue;
    frame.inputs = instruction.inputs.data();
    frame.out = frame.regions[instruction.output.region] + instruction.output.offset;
    if (!destinations.empty() && instruction.delivers &&
        *instruction.delivers < std::ssize(destinations)) {
      frame.out = destinations[*instruction.delivers];
    }
    instruction.run(frame);
  }
}

template <class T>
void Executor<T>::load_tile(std::span<const Index> rows, Worker& worker) {
  worker.rows = std::ssize(rows);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const VariableSlot& slot = program_.row_variables[i];
    kernels::table<T>().load_rows(*columns_[i], rows,
                                  worker.regions[region::loaded] + slot.location.offset,
                                  slot.type.size(), program_.lanes);
  }
  run_stage(Stage::load, worker);
}

template <class T>
void Executor<T>::notice_repeat(std::span<const Index> rows) {
  constexpr Index most_kept = Index{1} << 22;
  const Index elements =
      divide_up(std::ssize(rows), program_.lanes) * program_.sizes[region::loaded];
  if (elements > most_kept || !std::ranges::equal(rows, last_rows_)) {
    keeping_ = Keeping::nothing;
    last_rows_.assign(rows.begin(), rows.end());
    return;
  }
  keeping_ = keeping_ == Keeping::nothing ? Keeping::fill : Keeping::reuse;
  kept_.resize(elements);
}

template <class T>
void Executor<T>::fetch_tile(std::span<const Index> rows, Worker& worker) {
  worker.regions[region::loaded] =
      keeping_ == Keeping::nothing
          ? worker.tile.data()
          : kept_.data() + worker.tile_number * program_.sizes[region::loaded];
  worker.rows = std::ssize(rows);
  if (keeping_ != Keeping::reuse) load_tile(rows, worker);
}

template <class T>
void Executor<T>::run_shard(Index index, std::span<const Index> rows, Worker& worker) {
  const FlushDenormals flush;
  Shard& shard = shards_[index];
  std::ranges::fill(shard.row_totals, 0.0);
  worker.regions[region::sums] = shard.sums.data();

  const Index lanes = program_.lanes;
  const Index tiles = divide_up(std::ssize(rows), lanes);
  const Index first = tiles * index / program_.shards;
  const Index end = tiles * (index + 1) / program_.shards;
  if (first == end) std::ranges::fill(shard.sums, T{0});
  for (const auto [offset, size] : program_.cleared_sums) {
    std::fill_n(shard.sums.data() + offset, size, T{0});
  }
  for (Index tile = first; tile < end; ++tile) {
    worker.tile_number = tile;
    worker.first_tile = tile == first;
    fetch_tile(rows.subspan(tile * lanes, std::min(lanes, std::ssize(rows) - tile * lanes)),
               worker);
    run_stage(Stage::rows, worker);
    for (std::size_t i = 0; i < shard.row_totals.size(); ++i) {
      const Location& place = program_.row_totals[i];
      const T* values = worker.regions[place.region] + place.offset;
      shard.row_totals[i] += kernels::table<T>().sum(values, worker.rows);
    }
  }
}

// Always in this order, on one thread too, so that the rounding is always the same.
template <class T>
void Executor<T>::add_shards() {
  if (shards_.size() == 1) return;
  static constexpr Index chunk = 2'048;  // Stays in the first-level cache.
  const auto add_chunk = [this](Index number, int /*worker*/) {
    const FlushDenormals flush;
    const auto add = kernels::table<T>().binary[static_cast<std::size_t>(kernels::Binary::add)];
    const Index first = number * chunk;
    const Index count = std::min(chunk, program_.sizes[region::sums] - first);
    T* total = shards_[0].sums.data() + first;
    for (const Shard& shard : std::span(shards_).subspan(1)) {
      add({total, 0, 1}, {shard.sums.data() + first, 0, 1}, total, 1, count);
    }
  };
  constexpr Index chunks_for_a_thread = 4;
  const Index chunks = divide_up(program_.sizes[region::sums], chunk);
  const Index threads = std::min(std::ssize(workers_), chunks / chunks_for_a_thread);
  parallel_for(chunks, static_cast<int>(threads), add_chunk);
  for (const Shard& shard : std::span(shards_).subspan(1)) {
    for (std::size_t i = 0; i < shard.row_totals.size(); ++i) {
      shards_[0].row_totals[i] += shard.row_totals[i];
    }
  }
}

template class Executor<float>;
template class Executor<double>;

}  // namespace dubito
