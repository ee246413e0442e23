#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>

#include "encoding/encoding.h"

/// The kinds of column. Each is one file of this folder, and a line of column_encoder.cc.
namespace dubito {

struct ColumnEncoder {
  std::string_view kind;  ///< As a model file names it.
  bool reads_categories = false;

  /// Not counting the indicator of a missing cell.
  Index (*features)(const ColumnEncoding& column) = nullptr;
  /// Fills them, from zeros, for a number or for the position of a known category.
  void (*encode)(const ColumnEncoding& column, double value, double* features) = nullptr;
  std::string (*describe)(const ColumnEncoding& column) = nullptr;
  /// Whether the arrays that a file gave it are whole. Null if it reads none.
  bool (*is_sound)(const ColumnEncoding& column) = nullptr;
};

/// In the order of ColumnEncoding::Kind.
std::span<const ColumnEncoder> column_encoders();

inline const ColumnEncoder& encoder_of(const ColumnEncoding& column) {
  return column_encoders()[static_cast<std::size_t>(column.kind)];
}

/// Whether its one feature is its number, standardised or raw.
inline bool is_one_number(const ColumnEncoding& column) {
  return column.kind == ColumnEncoding::Kind::number || column.kind == ColumnEncoding::Kind::raw;
}

/// Beyond 4 standard deviations z grows only as a logarithm, so no outlier swamps the network.
inline double compressed(double z) {
  const double size = std::min(std::abs(z), std::numeric_limits<double>::max());
  return size <= 4 ? z : std::copysign(4 + std::log(size - 3), z);
}

/// The first feature of a number or a date.
inline double standardised(const ColumnEncoding& column, double value) {
  return compressed((value - column.scaling.centre) / column.scaling.scale);
}

/// As " in USD", or nothing.
std::string describe_unit(const std::string& unit);

/// As "number, 3 to 12".
std::string describe_number(const ColumnEncoding& column);

/// The arrays of a number that the network reads through splines: rising values of its feature.
inline constexpr const char* coarse_knots = "coarse_knots";
inline constexpr const char* fine_knots = "fine_knots";

/// The periods of a date's cycles, in days.
inline constexpr double days_in_a_week = 7;
inline constexpr double days_in_a_year = 365.2425;

// One for each file.
ColumnEncoder number_encoder();
ColumnEncoder raw_encoder();
ColumnEncoder exposure_encoder();
ColumnEncoder category_encoder();
ColumnEncoder label_encoder();
ColumnEncoder calendar_encoder();
ColumnEncoder effects_encoder();
ColumnEncoder text_encoder();

}  // namespace dubito
