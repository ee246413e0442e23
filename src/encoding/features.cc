#include "encoding/features.h"

#include <bit>

#include "core/fail.h"
#include "core/key.h"
#include "core/text.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {

// Rounded, so that a number is the same after a trip through float32 or through text.
std::uint64_t unit_key(std::span<const Index> columns, std::span<const double> values) {
  Key key;
  for (const Index column : columns) {
    const double value = std::clamp(values[column], -1e38, 1e38);
    const bool is_whole = value == std::floor(value);
    const double rounded = is_whole ? value + 0.0 : static_cast<float>(value);
    key = key.with(std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(rounded));
  }
  return key.bits();
}

OutsideDistances outside_distances(const OutsideLimits& limits, std::span<double> numbers) {
  const Index count = std::ssize(numbers);
  OutsideDistances distances;
  if (!limits.centres.empty()) distances.from_centre = std::numeric_limits<double>::infinity();
  for (Index first = 0; first < std::ssize(limits.centres); first += count) {
    double sum = 0;
    for (Index i = 0; i < count; ++i) {
      sum += (numbers[i] - limits.centres[first + i]) * (numbers[i] - limits.centres[first + i]);
    }
    distances.from_centre = std::min(distances.from_centre, sum);
  }

  // Forward substitution.
  const double* line = limits.cholesky.data();
  for (Index i = 0; i < count; line += ++i) {
    double rest = numbers[i];
    for (Index k = 0; k < i; ++k) rest -= line[k] * numbers[k];
    numbers[i] = rest / line[i];
    distances.mahalanobis += numbers[i] * numbers[i];
  }
  return distances;
}

RowFeatures::RowFeatures(const Encoding& encoding, Use use)
    : encoding_(encoding),
      marks_unknown_(encoding.imputes && use == Use::predicting),
      width_(encoding.input_shape().back()),
      numbers_(encoding.limits.columns.size()) {
  for (const ColumnEncoding& column : encoding.columns) counts_.push_back(column.feature_count());
  for (const std::uint64_t key : encoding.units.keys) units_.emplace_back(key, std::ssize(units_));
  std::ranges::sort(units_);
  unfamiliar_.reserve(encoding.columns.size());
}

/// Returns whether the value is like those in training.
bool RowFeatures::encode_cell(Index input, double value, double* features) const {
  const ColumnEncoding& column = encoding_.columns[input];
  const ColumnEncoder& encoder = encoder_of(column);
  const Index count = counts_[input];
  const bool is_missing = std::isnan(value);
  const bool is_new = encoder.reads_categories && !is_missing && value < 0;
  if (!is_missing && !is_new) {
    encoder.encode(column, value, features);
    const bool is_time = encoding_.is_expected_to_move(input);
    const double margin = is_time ? 0 : encoding_.limits.margin * (column.highest - column.lowest);
    return !column.is_quantity() ||
           (value >= column.lowest - margin && value <= column.highest + margin);
  }

  const bool is_learnt = is_missing && column.missing_indicator && !column.has_few_gaps;
  if (marks_unknown_ && !is_learnt) {
    std::fill_n(features, count, is_new ? new_feature : unknown_feature);
  } else if (is_missing) {
    if (column.is_quantity()) encoder.encode(column, column.median, features);
    if (column.missing_indicator) features[count - 1] = 1;
  }
  return column.is_optional || (is_new ? column.expects_new : column.missing_indicator);
}

bool RowFeatures::lies_outside(std::span<const double> values) {
  const OutsideLimits& limits = encoding_.limits;
  if (!unfamiliar_.empty() || limits.columns.empty()) return !unfamiliar_.empty();
  for (std::size_t i = 0; const Index column : limits.columns) {
    numbers_[i++] = standardised(encoding_.columns[column], values[column]);
  }
  const auto [mahalanobis, from_centre] = outside_distances(limits, numbers_);
  return mahalanobis > limits.most_mahalanobis || from_centre > limits.most_from_centre;
}

void RowFeatures::encode(std::span<const double> values, double* features) {
  std::fill_n(features, width_, 0.0);
  unfamiliar_.clear();
  std::optional<double> log_exposure;
  for (Index input = 0; input < std::ssize(counts_); features += counts_[input++]) {
    const ColumnEncoding& column = encoding_.columns[input];
    if (column.kind != ColumnEncoding::Kind::exposure) {
      if (!encode_cell(input, values[input], features)) unfamiliar_.push_back(input);
    } else if (values[input] > 0) {
      log_exposure = std::log(values[input] / column.median);
    } else {
      fail("the exposure {} is {}, but must be above 0.", in_quotes(column.name),
           std::isnan(values[input]) ? "missing" : fmt::format("{}", values[input]));
    }
  }
  if (log_exposure) *features++ = *log_exposure;
  if (!units_.empty()) {
    const std::uint64_t key = unit_key(encoding_.units.columns, values);
    const auto found = std::ranges::lower_bound(units_, std::pair(key, Index{0}));
    const bool is_known = found != units_.end() && found->first == key;
    *features = is_known ? static_cast<double>(found->second) : new_feature;
  }
}

}  // namespace dubito
