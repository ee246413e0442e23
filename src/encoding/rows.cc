#include "encoding/rows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {
namespace {

template <class Cells, class Cell>
std::string describe_outside(const ColumnEncoding& column, const Cells& cells, const Cell& cell) {
  if (column.reads_categories()) {
    return cells.found(cell) + ", which training never had." +
           suggestion(cells.text(cell), column.categories);
  }
  return fmt::format("{}, but training had {} to {}{}.", cells.found(cell),
                     value_text(column.lowest, column.format),
                     value_text(column.highest, column.format),
                     std::isnan(cells.value(cell)) ? " and no missing cells" : "");
}

}  // namespace

struct RowEncoder::Cell {
  Index row;
  Index step;
  Index input;
};

struct RowEncoder::TableCells {
  const Table& table;
  std::vector<const Column*> columns;
  const CellReader& reader;

  static Index length(Index /*row*/) { return 1; }
  [[nodiscard]] double value(const Cell& cell) const {
    if (columns[cell.input] == nullptr) return std::numeric_limits<double>::quiet_NaN();
    return reader.value(cell.input, table, *columns[cell.input], cell.row);
  }
  [[nodiscard]] std::string text(const Cell& cell) const {
    return columns[cell.input]->spelling(cell.row);
  }
  [[nodiscard]] std::string place(Index row) const {
    return fmt::format("{} {}", table.line_word, table.lines[row]);
  }
  [[nodiscard]] std::string found(const Cell& cell) const {
    return fmt::format("{} has {}", place(cell.row), in_quotes(text(cell)));
  }
};

struct RowEncoder::ArrayCells {
  const FeatureArray& array;

  [[nodiscard]] Index length(Index row) const { return array.length(row); }
  [[nodiscard]] double value(const Cell& cell) const {
    return array.number(cell.row, cell.step, cell.input);
  }
  static std::string text(const Cell& /*cell*/) { return {}; }
  static std::string place(Index row) { return fmt::format("x[{}]", row); }
  [[nodiscard]] std::string found(const Cell& cell) const {
    return fmt::format("{} is {:.12g}", array.place(cell.row, cell.step, cell.input), value(cell));
  }
};

RowEncoder::RowEncoder(const Encoding& encoding, ElementType type, bool keeps_cells)
    : encoding_(encoding),
      type_(type),
      keeps_cells_(keeps_cells),
      reader_(encoding),
      features_(encoding),
      states_(encoding.columns.size()) {}

std::vector<const Column*> RowEncoder::find_columns(const Table& table) const {
  std::map<std::string_view, const Column*> unused;
  for (const Column& column : table.columns) unused.emplace(column.name(), &column);
  std::vector<const Column*> found;
  std::vector<std::string> absent;
  for (const ColumnEncoding& wanted : encoding_.columns) {
    if (const auto entry = unused.extract(wanted.name)) {
      found.push_back(entry.mapped());
    } else if (wanted.is_optional) {
      found.push_back(nullptr);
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

template <class Real, class Cells>
EncodedRows RowEncoder::encode_as(const Cells& cells, std::span<const Index> rows) {
  const Shape shape = concatenated({std::ssize(rows)}, encoding_.input_shape());
  const Index row_size = element_count(encoding_.input_shape());
  std::vector<Real> features(element_count(shape));
  std::vector<std::uint8_t> outside_training(rows.size());
  std::vector<double> values(states_.size());
  std::vector<double> kept;
  std::vector<double> own(features_.width());
  for (Index i = 0; i < std::ssize(rows); ++i, ++rows_) {
    for (Index step = 0; step < cells.length(rows[i]); ++step) {
      for (Index input = 0; input < std::ssize(values); ++input)
        values[input] = cells.value({rows[i], step, input});
      if (keeps_cells_) kept.insert(kept.end(), values.begin(), values.end());
      try {
        features_.encode(values, own.data());
      } catch (const InputError& error) {
        fail("{}: {}", cells.place(rows[i]), error.what());
      }
      std::ranges::transform(own, &features[i * row_size + step * features_.width()],
                             [](double x) { return static_cast<Real>(x); });
      if (!features_.lies_outside(values)) continue;
      outside_training[i] = 1;
      if (features_.unfamiliar().empty() && combinations_.rows_outside++ == 0) {
        combinations_.first_outside = cells.place(rows[i]);
      }
      for (const Index input : features_.unfamiliar()) {
        ColumnState& state = states_[input];
        if (std::exchange(state.last_outside, rows_) == rows_ || state.rows_outside++ > 0) continue;
        state.first_outside =
            describe_outside(encoding_.columns[input], cells, Cell{rows[i], step, input});
      }
    }
    rows_outside_ += outside_training[i];
  }
  return {Tensor(shape, std::move(features)), std::move(outside_training), std::move(kept)};
}

EncodedRows RowEncoder::encode(const Table& table, std::span<const Index> rows) {
  const TableCells cells{table, find_columns(table), reader_};
  return type_ == ElementType::float64 ? encode_as<double>(cells, rows)
                                       : encode_as<float>(cells, rows);
}

EncodedRows RowEncoder::encode(const FeatureArray& array, std::span<const Index> rows) {
  const ArrayCells cells{array};
  return type_ == ElementType::float64 ? encode_as<double>(cells, rows)
                                       : encode_as<float>(cells, rows);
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
  if (combinations_.rows_outside > 0) {
    text += fmt::format("\n  numbers that training never had together, {}: the first is {}.",
                        counted(combinations_.rows_outside, "row"), combinations_.first_outside);
  }
  return text;
}

}  // namespace dubito
