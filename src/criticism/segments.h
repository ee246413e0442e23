#pragma once

#include <span>
#include <string>
#include <vector>

#include "dubito/tensor.h"

/// The parts of a table, each a level or a range of one column, in which a model does worst.
namespace dubito {

/// How one row fared.
struct RowOutcome {
  double weight = 1;
  double error = 0;     ///< Squared, or the negative log-likelihood of a class.
  double promised = 0;  ///< The level of its interval, or its confidence.
  double kept = 0;      ///< 1 if that interval held the target, or that class was right.
};

struct TableSegment {
  std::string name{};
  Index rows = 0;
  RowOutcome mean{};
  double surprise = 0;  ///< How far what was kept is from what was promised, in standard errors.
  bool is_beyond_chance = false;  ///< At 5% over all the segments that were tried (Bonferroni).
};

/// A way to part the rows.
struct Partition {
  std::vector<std::string> names{};
  std::vector<Index> parts{};  ///< For each row, the position of its name.
};

struct Segments {
  TableSegment all{};
  std::vector<TableSegment> worst{};             ///< By their mean error.
  std::vector<TableSegment> least_calibrated{};  ///< By their surprise.
};

/// Up to six of each, and at most two of one partition. A segment needs 30 rows.
Segments find_segments(std::span<const RowOutcome> rows, std::span<const Partition> partitions);

}  // namespace dubito
