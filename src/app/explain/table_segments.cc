#include "app/explain/table_segments.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "criticism/scorecard.h"
#include "encoding/cells.h"

namespace dubito {
namespace {

std::vector<RowOutcome> outcomes_of(const Predictor& predictor, const Examples& rows, double level,
                                    const Console& console) {
  Scorecard scorecard({.level = level,
                       .threads = predictor.draws().threads,
                       .calibration = predictor.calibration()});
  predictor.chunks(rows, console)([&](const Examples& chunk) {
    scorecard.add(predictor.predict(chunk), chunk.observed(predictor.encoding()), chunk.weights);
  });
  std::vector<RowOutcome> outcomes;
  for (const ClassRow& row : scorecard.class_rows())
    outcomes.push_back({row.weight, row.nll, row.confidence, row.right});
  for (const RegressionRow& row : scorecard.first_target_rows())
    outcomes.push_back({row.weight, row.squared_error, level, row.covered});
  return outcomes;
}

/// By level, or by fifth. Missing cells are a part of their own, and so are new levels.
Partition partition_by(const ColumnEncoding& column, const std::vector<double>& cells) {
  constexpr std::size_t fifths = 5;
  std::vector<double> sorted = cells;
  std::erase_if(sorted, [](double x) { return std::isnan(x); });
  std::ranges::sort(sorted);
  // The highest value of each part. The least has its own if it is common, as 0 often is.
  std::vector<double> tops = sorted;
  if (!column.reads_categories() && !sorted.empty()) {
    tops.clear();
    if (sorted[sorted.size() / 10] == sorted.front()) tops.push_back(sorted.front());
    for (std::size_t k = 1; k <= fifths; ++k)
      tops.push_back(sorted[(sorted.size() - 1) * k / fifths]);
  }
  tops.erase(std::unique(tops.begin(), tops.end()), tops.end());

  const auto text = [&](double value) -> std::string {
    if (column.reads_categories())
      return value < 0 ? "a new level" : column.categories[static_cast<Index>(value)];
    if (column.format == NumberFormat::date) return value_text(std::floor(value), column.format);
    return column.format == NumberFormat::time || value == std::floor(value)
               ? value_text(value, column.format)
               : fmt::format("{:.4g}", value);
  };
  Partition partition;
  for (auto least = sorted.begin(); const double top : tops) {
    partition.names.push_back(column.name + ": " +
                              (*least == top ? text(top) : text(*least) + " to " + text(top)));
    least = std::upper_bound(least, sorted.end(), top);
  }
  partition.names.push_back(column.name + ": missing");
  for (const double cell : cells) {
    partition.parts.push_back(
        std::isnan(cell) ? std::ssize(tops) : std::ranges::lower_bound(tops, cell) - tops.begin());
  }
  return partition;
}

}  // namespace

Segments table_segments(const Predictor& predictor, const Examples& rows, double level,
                        const Console& console) {
  const std::vector<ColumnEncoding>& columns = predictor.encoding().columns;
  std::vector<Partition> partitions;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (!columns[k].is_text()) partitions.push_back(partition_by(columns[k], rows.column_cells(k)));
  }
  return find_segments(outcomes_of(predictor, rows, level, console), partitions);
}

}  // namespace dubito
