#include "encoding/cells.h"

#include "core/fail.h"
#include "core/text.h"
#include "encoding/columns/text.h"
#include "table/amounts.h"
#include "table/dates.h"

namespace dubito {
namespace {

constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

/// The cell's number, or NaN if it is missing. `place` gives the start of a message.
template <class Place>
double checked_number(std::string_view cell, NumberFormat format, std::string_view unit,
                      const MissingCells& missing, const Place& place) {
  if (missing.among_numbers(cell)) return missing_value;
  const std::optional<double> number =
      unit.empty() ? parse_value(cell, format) : parse_amount(cell, unit);
  if (!number) {
    fail("{0}: {1} is not {2}. Fix the cell, or pass --missing {1}.", place(), in_quotes(cell),
         !unit.empty()                  ? describe_amount(unit)
         : format == NumberFormat::date ? "a date such as 2024-03-10"
         : format == NumberFormat::time ? "a time such as 18:30"
                                        : "a number");
  }
  if (std::abs(*number) > largest_number) {
    fail("{0}: {1} is infinite or too large (over {2}). Fix the cell, or pass --missing {1}.",
         place(), in_quotes(cell), largest_number);
  }
  return !unit.empty() && missing.has_number(*number) ? missing_value : *number;
}

/// An amount that comes alone has no file to settle its decimal mark.
std::string plain_amount(std::string_view cell, const ColumnEncoding& column) {
  const auto mark = mark_of_amount(cell, column.unit, column.lowest, column.highest);
  if (!mark) {
    fail("column {}: {} may have a decimal point or a decimal comma. Pass the bare number.",
         in_quotes(column.name), in_quotes(cell));
  }
  return with_plain_digits(cell, *mark);
}

}  // namespace

std::optional<double> parse_value(std::string_view cell, NumberFormat format) {
  if (format == NumberFormat::date) return parse_date(cell);
  if (format == NumberFormat::time) return parse_time(cell);
  const std::optional<double> number = parse_number(cell);
  return !number && format == NumberFormat::truth ? parse_truth(cell) : number;
}

std::string value_text(double value, NumberFormat format) {
  if (format == NumberFormat::date) return date_text(value);
  return format == NumberFormat::time ? time_text(value) : fmt::format("{:.12g}", value);
}

double checked_number_in(const Table& table, const Column& column, Index row,
                         const MissingCells& missing, NumberFormat format, std::string_view unit) {
  const auto place = [&] { return table.place(column, row); };
  if (!column.is_packed()) return checked_number(column[row], format, unit, missing, place);
  const double number = column.numbers()[row];
  if (std::isnan(number) || missing.has_number(number)) return missing_value;
  return checked_number(column.spelling(row), NumberFormat::plain, unit, missing, place);
}

CellReader::CellReader(const Encoding& encoding) : encoding_(encoding), missing_(encoding.missing) {
  for (const ColumnEncoding& column : encoding.columns) categories_.emplace_back(column.categories);
}

double CellReader::value(Index column, std::string_view text) const {
  const ColumnEncoding& encoded = encoding_.columns[column];
  if (encoded.is_text()) return text_value(encoded, missing_.among_text(text) ? "" : text);
  if (!encoded.reads_categories()) {
    const bool is_amount = !encoded.unit.empty() && !missing_.among_numbers(text);
    return checked_number(is_amount ? plain_amount(text, encoded) : text, encoded.format,
                          encoded.unit, missing_,
                          [&] { return fmt::format("column {}", in_quotes(encoded.name)); });
  }
  if (text.empty()) return missing_value;
  const std::optional<Index> found = categories_[column].find(text);
  if (!missing_.among_text(text)) return static_cast<double>(found.value_or(-1));

  // A data frame may have had a category of just this name, such as "NA".
  if (!found) return missing_value;
  const std::string& name = encoded.categories[*found];
  const bool is_name = name == text || name == masked_name(text, /*match_case=*/true);
  return is_name ? static_cast<double>(*found) : missing_value;
}

double CellReader::category_of(Index column, double number) const {
  if (std::isnan(number) || missing_.has_number(number)) return missing_value;
  return static_cast<double>(categories_[column].find(number).value_or(-1));
}

}  // namespace dubito
