#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "readers/text/records.h"

namespace dubito {

struct SampleRecord {
  TextPosition position{};
  std::vector<std::string> cells{};
  bool is_sound = true;  ///< If its quotes are not, it was cut at every separator.
};

/// The first records of a table, but for the empty ones.
struct Sample {
  char separator = ',';
  TextPosition start{};  ///< Behind Excel's "sep=;" line, if there is one.
  std::vector<SampleRecord> records{};
  Index width = 0;  ///< The commonest number of cells.
};

/// Splits the head of a file by the `separator`, or else by the one that suits it best. `names` are
/// those of the columns that the file should have, as far as they are known.
Sample sample_of(const RecordReader& reader, std::optional<char> separator,
                 std::span<const std::string> names);

enum class CellKind { text, number, date };

/// What a cell looks like, in any country's notation. A time counts as a date.
CellKind kind_of(std::string_view cell);

}  // namespace dubito
