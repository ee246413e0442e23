#include "readers/text/table_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "readers/typed/json_lines.h"
#include "readers/typed/parquet.h"
#include "readers/typed/sheet.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t text_piece = 1U << 16U;

/// How each starts, and what that makes it.
constexpr std::string_view other_compression = "compressed, but not by gzip. Unpack it first";
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> foreign_formats{{
    {"\xD0\xCF\x11\xE0", "an Excel workbook that is old or encrypted. Save it as .xlsx or CSV"},
    {"\x93NUMPY", "a NumPy array. Write an .npz file with numpy.savez(file, x=..., y=...)"},
    {"\xFD\x37zXZ", other_compression},
    {"\x28\xB5\x2F\xFD", other_compression},
    {"BZh91AY&SY", other_compression},
    {"\0\0\x08"sv, "an IDX file. Pass the folder that holds it"},
    {"<!DOCTYPE", "a web page. Download the table itself"},
}};

bool starts_an_object(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('{') && trimmed(text.substr(1)).find_first_of("\"}") == 0;
}

void append_csv_line(std::string& text, std::span<const std::string> cells) {
  for (const std::string& cell : cells) {
    // A first line could otherwise pass for a comment, or a lone missing cell for a blank line.
    const bool is_plain = cell.find_first_of(",\"\r\n#") == std::string::npos && cells.size() > 1;
    if (&cell != cells.data()) text += ',';
    if (is_plain) {
      text += cell;
      continue;
    }
    text += '"';
    for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
    text += '"';
  }
  text += '\n';
}

}  // namespace

TableText::TableText(const std::filesystem::path& path, const TableOptions& options,
                     std::span<const std::string> expected)
    : file_(path, options.encoding) {
  for (const auto& [start, description] : foreign_formats) {
    if (file_.starts_with(start)) fail("{} is {}.", name(), description);
  }
  const bool is_parquet = file_.starts_with("PAR1\x15");
  const bool is_workbook = file_.starts_with("PK\x03\x04");
  if ((is_parquet || is_workbook) && !std::filesystem::is_regular_file(path)) {
    fail("{} is {}, which cannot be read as a stream. Save it as a file.", name(),
         is_parquet ? "Parquet" : "a zip archive");
  }
  if (!is_workbook && !options.sheet.empty())
    fail("--sheet is for a workbook, but {} is not one.", name());
  if (is_parquet || is_workbook) {
    typed_ = is_parquet ? read_parquet(path) : read_sheet(path, options.sheet, expected);
    return;
  }
  file_.append_to(start_, 64);
  if (start_.starts_with('[') && starts_an_object(start_.substr(1))) {
    fail("{} is a JSON list. Export the table as JSON Lines, with one object a line, or as CSV.",
         name());
  }
  if (starts_an_object(start_)) open_json_lines(path, options.encoding, expected);
}

// A stream cannot be read again, so it is kept.
void TableText::open_json_lines(const std::filesystem::path& path, const std::string& encoding,
                                std::span<const std::string> expected) {
  const bool is_file = path != "-" && std::filesystem::is_regular_file(path);
  for (bool more = !is_file; more;) more = file_.append_to(start_, text_piece);
  const auto kept = std::make_shared<const std::string>(std::exchange(start_, {}));
  const auto from_start = [&]() -> MoreText {
    if (is_file) {
      return [file = std::make_shared<TextFile>(path, encoding)](std::string& text) {
        return file->append_to(text, text_piece);
      };
    }
    return [kept, unread = std::size_t{0}](std::string& text) mutable {
      if (unread >= kept->size()) return false;
      text.append(*kept, std::exchange(unread, unread + text_piece), text_piece);
      return true;
    };
  };
  typed_ = read_json_lines(name(), from_start, expected);
}

bool TableText::append_to(std::string& text, std::size_t bytes) {
  const std::size_t before = text.size();
  if (typed_) {
    for (std::vector<std::string> cells; text.size() - before < bytes && typed_->next(cells);) {
      // A record of nulls is a row, unlike a sheet's empty one.
      if (typed_->has_names() && !cells.empty() && std::ranges::all_of(cells, &std::string::empty))
        cells.front() = "NA";
      append_csv_line(text, cells);
    }
  } else {
    text += std::exchange(start_, {});
    file_.append_to(text, bytes);
  }
  return text.size() > before;
}

}  // namespace dubito
