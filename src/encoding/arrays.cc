#include "encoding/arrays.h"

#include <cmath>

#include "core/fail.h"
#include "encoding/columns/column_encoder.h"
#include "encoding/learn/learn.h"
#include "encoding/learn/survey.h"

namespace dubito {

double FeatureArray::number(Index row, Index step, Index feature) const {
  const double value = x[(row * padded_length() + step) * features() + feature];
  if (std::abs(value) > largest_number) {
    fail("{}: {} is {}, which is infinite or too large. NaN marks a missing number.", source,
         place(row, step, feature), value);
  }
  return value;
}

std::string FeatureArray::place(Index row, Index step, Index feature) const {
  return has_time() ? fmt::format("x[{}, {}, {}]", row, step, feature)
                    : fmt::format("x[{}, {}]", row, feature);
}

std::string feature_name(Index feature) { return fmt::format("x{}", feature); }

std::vector<ColumnEncoding> learn_features(const FeatureArray& array, std::span<const Index> rows) {
  std::vector<ColumnEncoding> columns;
  for (Index feature = 0; feature < array.features(); ++feature) {
    std::vector<double> values;
    bool has_gaps = false;
    for (const Index row : rows) {
      for (Index step = 0; step < array.length(row); ++step) {
        const double value = array.number(row, step, feature);
        has_gaps = has_gaps || std::isnan(value);
        if (!std::isnan(value)) values.push_back(value);
      }
    }
    if (values.empty()) values.push_back(0);
    columns.push_back(number_column(feature_name(feature), std::move(values), has_gaps));
  }
  return columns;
}

bool are_features(const std::vector<ColumnEncoding>& columns) {
  for (Index i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].name != feature_name(i) || !is_one_number(columns[i])) {
      return false;
    }
  }
  return true;
}

}  // namespace dubito
