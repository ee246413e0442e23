#include "report/grid.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/drawing/chart.h"
#include "report/markup.h"

namespace dubito {
namespace {

std::string cell_html(const GridCell& cell) {
  std::string html = cell.best ? text_element("b", cell.text) : escaped(cell.text);
  if (!cell.spread.empty()) html += ' ' + text_element("span", "± " + cell.spread);
  if (!cell.aside.empty()) html += text_element("small", cell.aside);
  return html;
}

std::string row_html(const GridRow& row, const std::vector<std::size_t>& columns) {
  const auto is_blank = [&](std::size_t column) { return row.cells[column].text.empty(); };
  if (std::ranges::all_of(columns, is_blank)) return "";
  std::string html =
      fmt::format(R"(<tr><th scope="row">{}{}</th>)",
                  row.pen ? swatch_html({"", Mark::line, *row.pen}) : "", cell_html(row.heading));
  for (const std::size_t column : columns) {
    html += fmt::format("<td>{}</td>", is_blank(column) ? "–" : cell_html(row.cells[column]));
  }
  return html + "</tr>\n";
}

}  // namespace

std::string grid_html(const Grid& grid) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column + 1 < grid.header.size(); ++column) {
    const auto fills = [&](const GridRow& row) { return !row.cells[column].text.empty(); };
    if (std::ranges::any_of(grid.rows, fills)) columns.push_back(column);
  }
  if (columns.empty()) return "";

  std::string html = grid.caption.empty() ? "" : text_element("h3", grid.caption) + '\n';
  html += "<div class=\"table\"><table>\n<thead><tr>" + text_element("th", grid.header[0]);
  for (const std::size_t column : columns) html += text_element("th", grid.header[column + 1]);
  html += "</tr></thead>\n";
  for (const GridRow& row : grid.rows) html += row_html(row, columns);
  return html + "</table></div>\n";
}

}  // namespace dubito
