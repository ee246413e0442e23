#include "posterior/encoding_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"
#include "posterior/encoding_survey.h"

namespace dubito {
namespace {

/// Beyond 4 standard deviations z grows only as a logarithm, so no outlier swamps the network.
double compressed(double z) {
  const double size = std::min(std::abs(z), std::numeric_limits<double>::max());
  return size <= 4 ? z : std::copysign(4 + std::log(size - 3), z);
}

std::string describe_outside(const ColumnEncoding& column, std::string_view cell, Index line) {
  const std::string found = fmt::format("line {} has {}", line, in_quotes(cell));
  if (column.kind == ColumnEncoding::Kind::category) {
    return found + ", which training never had." + suggestion(cell, column.categories);
  }
  return fmt::format("{}, but training had {:.12g} to {:.12g}{}.", found, column.lowest,
                     column.highest, parse_number(cell) ? "" : " and no missing cells");
}

}  // namespace

RowEncoder::RowEncoder(const Encoding& encoding, ElementType type)
    : encoding_(encoding), type_(type), missing_(encoding.missing) {
  for (const ColumnEncoding& column : encoding.columns) {
    states_.push_back({.categories = NameIndex(column.categories)});
  }
}

std::vector<const Column*> RowEncoder::find_columns(const Table& table) const {
  std::map<std::string_view, const Column*> unused;
  for (const Column& column : table.columns) unused.emplace(column.name(), &column);
  std::vector<const Column*> found;
  std::vector<std::string> absent;
  for (const ColumnEncoding& wanted : encoding_.columns) {
    if (const auto entry = unused.extract(wanted.name)) {
      found.push_back(entry.mapped());
    } else {
      absent.push_back(wanted.name);
    }
  }
  if (absent.empty()) return found;
  std::vector<std::string> spare;
  spare.reserve(unused.size());
  for (const auto& [name, column] : unused) spare.emplace_back(name);
  fail("{} lacks {} that the model needs: {}.{} Its columns are {}.", table.source,
       counted(std::ssize(absent), "column"), quoted_list(absent), suggestion(absent[0], spare),
       quoted_list(table.names()));
}

template <class Real>
bool RowEncoder::encode_cell(std::size_t input, const Table& table, const Column& column, Index row,
                             Real* features) const {
  const ColumnEncoding& encoding = encoding_.columns[input];
  if (encoding.kind == ColumnEncoding::Kind::number) {
    const double number = number_in(table, column, row, missing_);
    const double value = std::isnan(number) ? encoding.median : number;
    const auto [centre, scale] = encoding.scaling;
    features[0] = static_cast<Real>(compressed((value - centre) / scale));
    if (!std::isnan(number)) return number >= encoding.lowest && number <= encoding.highest;
  } else if (!missing_.among_text(column[row])) {
    const std::optional<Index> category = states_[input].categories.find(column[row]);
    if (category) features[*category] = 1;
    return category.has_value();
  }
  if (encoding.missing_indicator) features[encoding.feature_count() - 1] = 1;
  return encoding.missing_indicator;
}

template <class Real>
EncodedRows RowEncoder::encode_as(const Table& table, std::span<const Index> rows) {
  const std::vector<const Column*> columns = find_columns(table);
  const Shape shape = concatenated({std::ssize(rows)}, encoding_.input_shape());
  std::vector<Real> features(element_count(shape));
  std::vector<std::uint8_t> outside_training;
  Real* next = features.data();
  for (const Index row : rows) {
    bool outside = false;
    for (std::size_t input = 0; input < columns.size(); ++input) {
      const Column& column = *columns[input];
      if (!encode_cell(input, table, column, row, next)) {
        outside = true;
        if (ColumnState& state = states_[input]; state.rows_outside++ == 0) {
          state.first_outside =
              describe_outside(encoding_.columns[input], column[row], table.lines[row]);
        }
      }
      next += encoding_.columns[input].feature_count();
    }
    outside_training.push_back(outside ? 1 : 0);
    rows_outside_ += outside ? 1 : 0;
  }
  rows_ += std::ssize(rows);
  return {Tensor(shape, std::move(features)), std::move(outside_training)};
}

EncodedRows RowEncoder::encode(const Table& table, std::span<const Index> rows) {
  return type_ == ElementType::float64 ? encode_as<double>(table, rows)
                                       : encode_as<float>(table, rows);
}

std::string RowEncoder::warning() const {
  if (rows_outside_ == 0) return "";
  std::vector<std::size_t> inputs;
  for (std::size_t input = 0; input < states_.size(); ++input) {
    if (states_[input].rows_outside > 0) inputs.push_back(input);
  }
  std::stable_sort(inputs.begin(), inputs.end(), [&](std::size_t a, std::size_t b) {
    return states_[a].rows_outside > states_[b].rows_outside;
  });

  constexpr std::size_t most_listed = 5;
  std::string text =
      fmt::format("{} of {} outside the training data, where the model may be overconfident.",
                  rows_outside_, counted(rows_, "row") + (rows_outside_ == 1 ? " lies" : " lie"));
  for (const std::size_t input : std::span(inputs).first(std::min(inputs.size(), most_listed))) {
    text += fmt::format("\n  {}, {}: {}", in_quotes(encoding_.columns[input].name),
                        counted(states_[input].rows_outside, "row"), states_[input].first_outside);
  }
  if (inputs.size() > most_listed) {
    text += fmt::format("\n  and {}.", counted(std::ssize(inputs) - most_listed, "more column"));
  }
  return text;
}

}  // namespace dubito
