#include "readers/typed/sheet.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "readers/typed/workbook.h"

namespace dubito {
namespace {

using SheetCells = std::vector<Workbook::Cell>;

class SheetRows : public TypedRows {
 public:
  SheetRows(const Workbook& book, const std::string& sheet, SheetCells cells)
      : cells_(std::move(cells)) {
    for (const Workbook::Cell& cell : cells_) {
      width_ = std::max(width_, cell.column + 1);
      if (!cell.lacks_result) continue;
      fail("{}, sheet {}: a formula in row {} has no result. Open it in Excel, and save it.",
           book.name(), in_quotes(sheet), cell.row + 1);
    }
  }

  [[nodiscard]] bool has_names() const override { return false; }

  bool next(std::vector<std::string>& cells) override {
    if (next_ == cells_.size()) return false;
    cells.assign(cells_[next_].row == row_ ? width_ : 0, "");
    for (; next_ < cells_.size() && cells_[next_].row == row_; ++next_)
      cells[cells_[next_].column] = std::move(cells_[next_].text);
    ++row_;
    return true;
  }

 private:
  SheetCells cells_;
  Index width_ = 0;
  std::size_t next_ = 0;
  Index row_ = 0;
};

/// Whether most of the names are in one of the first rows, and that is wider than all above it. In
/// a sheet that explains the columns, one a row, the names come below a header of its own.
bool has_header_of(const SheetCells& cells, std::span<const std::string> expected) {
  constexpr Index first_rows = 30;
  std::set<std::string> wanted;
  for (const std::string& name : expected) wanted.insert(case_folded(name));
  std::map<Index, std::size_t> found;
  std::map<Index, Index> widths;
  for (const Workbook::Cell& cell : cells) {
    if (cell.row >= cells.front().row + first_rows) break;
    found[cell.row] += wanted.count(case_folded(trimmed(cell.text)));
    ++widths[cell.row];
  }
  for (Index widest = wanted.size() > 1 ? 0 : 1; const auto& [row, width] : widths) {
    if (width > widest && 2 * found[row] > wanted.size()) return true;
    widest = std::max(widest, width);
  }
  return false;
}

}  // namespace

std::unique_ptr<TypedRows> read_sheet(const std::filesystem::path& path, const std::string& named,
                                      std::span<const std::string> expected) {
  const Workbook book(path);
  std::vector<std::string> names;
  std::vector<std::string> suitable;
  SheetCells chosen;
  std::string chosen_name;
  for (const Workbook::Sheet& sheet : book.sheets()) {
    names.push_back(sheet.name);
    if (case_folded(sheet.name) == case_folded(named))
      return std::make_unique<SheetRows>(book, sheet.name, book.cells(sheet));
    if (!named.empty() || sheet.is_hidden) continue;
    SheetCells cells = book.cells(sheet);
    const bool suits = has_header_of(cells, expected);
    if (suits) suitable.push_back(sheet.name);
    if (suits || chosen.empty())
      std::tie(chosen, chosen_name) = std::pair(std::move(cells), sheet.name);
  }
  if (!named.empty()) {
    fail("{} has no sheet {}.{} Its sheets are {}.", book.name(), in_quotes(named),
         suggestion(named, names), quoted_list(names));
  }
  if (suitable.size() > 1) {
    fail("{} has such a table in each of the sheets {}. Choose one with --sheet.", book.name(),
         quoted_list(suitable));
  }
  return std::make_unique<SheetRows>(book, chosen_name, std::move(chosen));
}

}  // namespace dubito
