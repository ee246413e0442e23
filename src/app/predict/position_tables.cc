#include "app/predict/position_tables.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "app/datasets/position_labels.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/names.h"
#include "report/drawing/png.h"

namespace dubito {
namespace {

ResultColumn lines_of(ResultColumn column, std::span<const Index> lines) {
  std::visit(
      [&](auto& cells) {
        std::remove_reference_t<decltype(cells)> kept;
        kept.reserve(lines.size());
        for (const Index line : lines) kept.push_back(cells[line]);
        cells = std::move(kept);
      },
      column.cells);
  return column;
}

template <class T>
const std::vector<T>& cells_named(const ResultTable& table, const std::string& name) {
  return std::get<std::vector<T>>(std::ranges::find(table, name, &ResultColumn::name)->cells);
}

/// Black, and then hues a golden angle apart, so that neighbours in number differ.
std::uint8_t class_colour(Index number, int channel) {
  const double angle = 2.4 * static_cast<double>(number) - 2 * std::numbers::pi * channel / 3;
  return number == 0 ? 0 : static_cast<std::uint8_t>(150 + 105 * std::cos(angle));
}

}  // namespace

ResultTable by_label(const ResultTable& lines, const Encoding& encoding) {
  const Index labels = std::ssize(encoding.targets);
  const Index rows = std::ssize(cells_named<std::string>(lines, "prediction")) / labels;
  const auto is_shared = [](const ResultColumn& column) {
    return column.name == "outside_training" || column.name == "novelty";
  };
  ResultTable table;
  std::vector<Index> own(rows);
  for (Index k = 0; k < labels; ++k) {
    for (Index row = 0; row < rows; ++row) own[row] = row * labels + k;
    for (const ResultColumn& column : lines) {
      if (is_shared(column) || column.name == "p_0") continue;
      table.push_back(lines_of(column, own));
      table.back().name =
          fmt::format("{}_{}", column.name == "p_1" ? "p" : column.name, encoding.targets[k].name);
    }
  }
  for (const ResultColumn& column : lines) {
    if (is_shared(column)) table.push_back(lines_of(column, own));
  }
  return table;
}

ResultTable with_places(ResultTable lines, const Encoding& encoding, const Examples& rows,
                        Index first_row) {
  const Shape& shape = encoding.label_shape;
  const Index positions = element_count(shape);
  const std::vector<bool> is_real = real_positions(encoding, rows);
  std::vector<Index> kept;
  std::array<std::vector<std::int64_t>, 3> places;
  for (Index i = 0; i < std::ssize(is_real); ++i) {
    if (!is_real[i]) continue;
    kept.push_back(i);
    places[0].push_back(first_row + i / positions);
    places[1].push_back(i % positions / shape.back());
    places[2].push_back(i % shape.back());
  }
  ResultTable table{{{"row", places[0]}}};
  if (shape.size() == 2) table.push_back({{"y", places[1]}});
  table.push_back({{shape.size() == 2 ? "x" : "token", places[2]}});
  for (ResultColumn& column : lines) table.push_back(lines_of(std::move(column), kept));
  return table;
}

void write_maps(const ResultTable& lines, const Encoding& encoding, const Examples& rows,
                Index first_row, const std::filesystem::path& folder) {
  const Index pixels = element_count(encoding.label_shape);
  const NameIndex classes(encoding.classes);
  const double most = std::log(static_cast<double>(encoding.classes.size()));
  for (Index row = 0; row < rows.rows(); ++row) {
    const std::filesystem::path stem =
        folder /
        (rows.copied.empty() ? std::to_string(first_row + row) : std::string(rows.copied[0][row]));
    std::error_code error;
    std::filesystem::create_directories(stem.parent_path(), error);
    if (error)
      fail("cannot make the folder {}: {}.", printable(stem.parent_path().string()),
           error.message());
    std::vector<std::uint8_t> bytes;
    const auto write = [&](const std::string& name) {
      const Shape shape = concatenated(encoding.label_shape, Shape{std::ssize(bytes) / pixels});
      write_file(fmt::format("{}-{}.png", stem.string(), name),
                 png_file(shape, std::exchange(bytes, {})));
    };
    for (const std::string& name :
         std::span(cells_named<std::string>(lines, "prediction")).subspan(row * pixels, pixels)) {
      for (int channel = 0; channel < 3; ++channel)
        bytes.push_back(class_colour(classes.find(name).value_or(0), channel));
    }
    write("prediction");
    for (const std::string name : {"entropy", "mutual_information"}) {
      for (const double nats :
           std::span(cells_named<double>(lines, name)).subspan(row * pixels, pixels)) {
        const double share = nats < most ? nats / most : 1;
        bytes.push_back(static_cast<std::uint8_t>(
            std::lround(255 * (name == "entropy" ? share : std::sqrt(share)))));
      }
      write(name);
    }
  }
}

}  // namespace dubito
