#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/branches.h"
#include "graph/frame.h"
#include "graph/memory_plan.h"
#include "graph/stages.h"
#include "graph/tiling.h"

namespace dubito {

template <class T>
struct Instruction {
  std::function<void(const Frame<T>&)> run;
  std::vector<Location> inputs;
  Location output;
  std::optional<Index> delivers{};  ///< The program's output that it makes, if nothing reads that.
  std::optional<Index> branch{};    ///< It is skipped if no row of the tile takes that one.
};

/// Elements of a region.
struct Stretch {
  Index offset = 0;
  Index size = 0;
};

struct VariableSlot {
  std::string name;
  Type type;
  Location location;
};

/// A graph compiled for one precision and batch size. It is immutable: Executors hold the memory.
///
/// The lanes and shards follow from the graph and the batch size alone, never from the number of
/// threads, which is why that number cannot change a result.
template <class T>
struct Program {
  /// Compiles for batches of up to `rows`. A per-row scalar among `row_totals` is also summed over
  /// the batch, in double. Each op is told `bfloat16`.
  static Program compile(std::span<const Value> outputs, std::span<const Value> row_totals,
                         Index rows, bool bfloat16 = false);

  /// With tiles of one lane. The graph may hold no gradient.
  static Program compile_for_one_row(std::span<const Value> outputs);

  /// Whether a batch of so many rows goes faster one at a time, with their tokens or pixels in
  /// place of a tile's rows.
  static bool suits_one_lane(std::span<const Value> outputs, Index rows);

  /// Whether compiling for so many rows would give tiles as wide as these.
  [[nodiscard]] bool has_tiles_for(Index rows) const { return choose_lanes(rows, cost) == lanes; }

  GraphCost cost;
  Index lanes = 0;   ///< Rows in a tile.
  Index shards = 1;  ///< Groups of tiles that are summed apart, so that threads can take one each.
  std::array<std::vector<Instruction<T>>, stage_count> stages;
  std::vector<VariableSlot> global_variables;
  std::vector<VariableSlot> row_variables;
  std::vector<Tensor> constants;                      ///< Those that are read in place.
  std::vector<std::pair<Branch, Location>> branches;  ///< Each with the place of its condition.
  std::vector<Location> outputs;
  std::vector<Index> undelivered;  ///< Each output's size, or 0 if an instruction delivers it.
  std::vector<Location> row_totals;
  std::vector<Stretch> cleared_sums;  ///< Those that no instruction starts.
  std::array<Index, region::first_variable> sizes{};
  Index scratch = 0;
  std::array<double, stage_count> cycles{};  ///< A guess at the time of one run of each stage.
};

}  // namespace dubito
