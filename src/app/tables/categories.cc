#include "app/tables/categories.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "encoding/names.h"

namespace dubito {
namespace {

/// A name that few rows have may point to a person, and an e-mail address always does.
void mask_rare_names(ColumnEncoding& column, const std::vector<Index>& counts, bool match_case) {
  const Index levels = std::ssize(counts);
  const Index fewest_rows = levels > most_indicators || column.kind == ColumnEncoding::Kind::label
                                ? 20
                            : levels > 10 ? 2
                                          : 0;
  std::unordered_set<std::string> taken(column.categories.begin(), column.categories.end());
  for (Index level = 0; level < levels; ++level) {
    std::string& name = column.categories[level];
    if (counts[level] >= fewest_rows && name.find('@', 1) == std::string::npos) continue;
    // "1" and "1.0" hash alike, but may be two levels.
    std::string masked = masked_name(name, match_case);
    if (taken.insert(masked).second) name = std::move(masked);
  }
}

}  // namespace

void learn_category(ColumnEncoding& column, std::span<const double> values, bool match_case) {
  const Index rows = std::ssize(values);
  std::vector<Index> counts(column.categories.size());
  for (const double value : values) {
    if (!std::isnan(value)) ++counts[static_cast<Index>(value)];
  }
  // Good and Turing: a new row has a new level about as often as a training row had one to itself.
  const auto singles = std::ranges::count(counts, 1);
  column.expects_new = singles >= 5 && 50 * singles >= rows;
  if (column.kind == ColumnEncoding::Kind::category && std::ssize(counts) > most_indicators) {
    column.kind = ColumnEncoding::Kind::effects;
    for (Index level = 0; level < std::ssize(counts); ++level) {
      if (counts[level] >= 20 && 100 * counts[level] >= rows)
        column.arrays["common"].push_back(static_cast<double>(level));
    }
  }
  mask_rare_names(column, counts, match_case);
}

}  // namespace dubito
