#include "data/dialect.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
};

constexpr std::string_view wide_text = "UTF-16 or UTF-32 text. Save it as UTF-8";
constexpr std::string_view other_compression = "compressed, but not by gzip. Unpack it first";
constexpr std::array<ForeignFormat, 12> foreign_formats{{
    {"\xFF\xFE", wide_text},
    {"\xFE\xFF", wide_text},
    {"\0\0\xFE\xFF"sv, wide_text},
    {"PK\x03\x04",
     "a zip archive. Export a workbook as CSV, or give NumPy's as a file named *.npz"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook. Export the table as CSV"},
    {"PAR1\x15", "a Parquet file. Export the table as CSV"},
    {"\x93NUMPY", "a NumPy array. Write an .npz file with numpy.savez(file, x=..., y=...)"},
    {"\xFD\x37zXZ", other_compression},
    {"\x28\xB5\x2F\xFD", other_compression},
    {"\0\0\x08"sv, "an IDX file. Pass the folder that holds it"},
    {"{\"", "JSON. Export the table as CSV"},
    {"[{", "JSON. Export the table as CSV"},
}};

void require_text(std::string_view head, const std::string& name) {
  for (const auto& [signature, description] : foreign_formats) {
    if (head.starts_with(signature)) fail("{} is {}.", name, description);
  }
  // UTF-16 without a mark: Latin letters alternate with zero bytes.
  const std::string_view start = head.substr(0, 8);
  if (start.size() == 8 && std::count(start.begin(), start.end(), '\0') == 4 &&
      (start[0] == 0) != (start[1] == 0) && (start[2] == 0) != (start[3] == 0)) {
    fail("{} is {}.", name, wide_text);
  }
}

/// How often `delimiter` stands outside quotes, on each line that is not blank.
std::vector<int> counts_by_line(std::string_view head, char delimiter) {
  std::vector<int> counts;
  bool quoted = false;
  bool line_started = false;
  char previous = '\n';  // The last letter that is not a space.
  for (const char letter : head) {
    if (!quoted && (letter == '\n' || letter == '\r')) {
      line_started = false;
    } else if (letter != ' ') {
      if (!line_started) counts.push_back(0);
      line_started = true;
      // A quote opens only at the start of a cell: in 5" disk it is a letter like any other.
      if (letter == '"')
        quoted = !quoted && "\n\r\t;,\""sv.find(previous) != std::string_view::npos;
      if (!quoted && letter == delimiter) ++counts.back();
    }
    if (letter != ' ') previous = letter;
  }
  return counts;
}

/// The delimiter that splits the most lines as it splits the first. The comma loses ties, since
/// names and numbers often hold one.
char likeliest_delimiter(std::string_view head) {
  char best = ',';
  std::ptrdiff_t best_lines = 0;
  for (const char delimiter : "\t;,"sv) {
    const std::vector<int> counts = counts_by_line(head, delimiter);
    if (counts.empty() || counts.front() == 0) continue;
    const auto lines = std::count(counts.begin(), counts.end(), counts.front());
    if (lines > best_lines) {
      best = delimiter;
      best_lines = lines;
    }
  }
  return best;
}

}  // namespace

Dialect detect_dialect(std::string_view head, const std::string& name) {
  require_text(head, name);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::size_t mark = head.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  head.remove_prefix(mark);
  const std::string_view first_line = head.substr(0, head.find_first_of("\r\n"));
  if (first_line.size() == "sep=;"sv.size() && lower_case(first_line).starts_with("sep=")) {
    return {.delimiter = first_line.back(), .preamble = mark + first_line.size()};
  }
  return {.delimiter = likeliest_delimiter(head), .preamble = mark};
}

}  // namespace dubito
