#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "dubito/predictive.h"
#include "posterior/encoding.h"

/// The CSV that predict writes. Its columns are a promise: add to their end, and never rename.
namespace dubito {

std::string prediction_header(const Encoding& encoding);

/// A line for each row. `outside_training` has an entry for each row, unless the rows are images.
std::string prediction_lines(const Encoding& encoding, const Predictive& predictive, double level,
                             std::span<const std::uint8_t> outside_training);

/// A user's text as one cell: printable, quoted if need be, and behind an apostrophe if a
/// spreadsheet would run it as a formula.
std::string csv_cell(std::string_view text);

}  // namespace dubito
