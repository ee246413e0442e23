#include "readers/typed/workbook.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "readers/typed/typed_rows.h"
#include "table/cells.h"
#include "table/dates.h"

namespace dubito {
namespace {

/// The number that the text starts with, or -1.
Index leading_number(std::string_view text) {
  Index number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Of a reference such as "AB12", from 1; or 0 if it has no letters.
Index column_number(std::string_view reference) {
  Index column = 0;
  for (const char letter : reference.substr(0, 3)) {
    if (letter < 'A' || letter > 'Z') break;
    column = 26 * column + (letter - 'A' + 1);
  }
  return column;
}

/// Those of the formats that need no definition, which are percentages, dates and times
/// (section 18.8.30).
std::string_view built_in_format(Index id) {
  const auto among = [&](Index first, Index last) { return id >= first && id <= last; };
  if (among(9, 10)) return "%";
  if (among(18, 21) || among(32, 35) || among(45, 47)) return "h";
  return among(14, 22) || among(27, 36) || among(50, 58) ? "d" : "";
}

}  // namespace

/// Gathers the runs of a string, without their phonetic readings.
struct Workbook::RichText {
  std::string text{};
  bool is_phonetic = false;

  void open(std::string_view name) { is_phonetic |= name == "rPh"; }
  void close(std::string_view name, const std::string& run) {
    if (name == "rPh") is_phonetic = false;
    if (name == "t" && !is_phonetic) text += run;
  }
  std::string take() {
    constexpr std::string_view carriage_return = "_x000D_";
    std::string plain;
    std::string_view rest = text;
    for (std::size_t at = 0; (at = rest.find(carriage_return)) != std::string_view::npos;
         rest.remove_prefix(at + carriage_return.size())) {
      plain.append(rest.substr(0, at)) += '\r';
    }
    plain += rest;
    text.clear();
    return plain;
  }
};

class Workbook::SheetReader {
 public:
  SheetReader(const Workbook& book, const Sheet& sheet) : book_(book), sheet_(sheet) {}

  void open(std::string_view name, const XmlAttributes& attributes) {
    inline_.open(name);
    if (name == "row") {
      row_ = attributes["r"].empty() ? row_ + 1
                                     : checked(leading_number(attributes["r"]), 1 << 20) - 1;
      column_ = -1;
    } else if (name == "c") {
      const Index column = column_number(attributes["r"]);
      column_ = checked(column > 0 ? column : column_ + 2, 1 << 14) - 1;
      type_ = attributes["t"];
      style_ = leading_number(attributes["s"]);
      value_.clear();
      has_formula_ = false;
    } else if (name == "mergeCell") {
      add_merge(attributes["ref"]);
    }
  }

  void close(std::string_view name, const std::string& text) {
    inline_.close(name, text);
    if (name == "v") value_ = text;
    if (name == "f") has_formula_ = true;
    if (name != "c") return;
    checked(row_ + 2 - (cells_.empty() ? 1 : cells_.back().row + 1), 1 << 20);  // Rows rise.
    const bool lacks_result = has_formula_ && value_.empty() && type_ != "str";
    if (std::string cell = spelling(); !cell.empty() || lacks_result)
      cells_.push_back({row_, column_, std::move(cell), lacks_result});
  }

  /// A cell that was merged with those below stands in each of their rows.
  std::vector<Cell> cells() && {
    if (last_rows_.empty()) return std::move(cells_);
    std::vector<Cell> all;
    std::map<Index, std::pair<const Cell*, Index>> open;  // By column, with its last row.
    for (const Cell& cell : cells_) {
      if (all.empty() || all.back().row < cell.row) {
        std::erase_if(open, [&](const auto& merge) { return merge.second.second < cell.row; });
        for (const auto& [column, merge] : open)
          all.push_back({cell.row, column, merge.first->text});
      }
      all.push_back(cell);
      if (const auto last = last_rows_.find({cell.row, cell.column}); last != last_rows_.end())
        open[cell.column] = {&cell, last->second};
    }
    return all;
  }

 private:
  /// As "A2:A9".
  void add_merge(std::string_view range) {
    const auto row_of = [](std::string_view reference) {
      reference.remove_prefix(std::min(reference.find_first_of("123456789"), reference.size()));
      return leading_number(reference) - 1;
    };
    last_rows_[{row_of(range), column_number(range) - 1}] =
        row_of(range.substr(range.find(':') + 1));
  }

  Index checked(Index count, Index most) const {
    if (count >= 1 && count <= most) return count;
    fail("{}: sheet {} is damaged. Save it again.", book_.name(), in_quotes(sheet_.name));
  }

  std::string spelling() {
    if (type_ == "inlineStr") return inline_.take();
    if (value_.empty()) return {};
    if (type_ == "s")
      return book_
          .strings_[checked(leading_number(value_.substr(0, 12)) + 1, std::ssize(book_.strings_)) -
                    1];
    if (type_ == "b") return value_ == "0" ? "FALSE" : "TRUE";
    const std::optional<double> number = parse_number(value_);
    if (!number || !(type_.empty() || type_ == "n")) return value_;

    const Style style =
        style_ >= 0 && style_ < std::ssize(book_.styles_) ? book_.styles_[style_] : Style{};
    if (style.kind == Style::Kind::percent)
      return with_plain_point(fmt::format("{:.15g}", 100 * *number)) + '%';
    constexpr double last_day = 2'958'466;
    if (style.kind != Style::Kind::number && *number >= 0 && *number < last_day) {
      // The format of a time may hide a date. Durations are far shorter than those.
      const bool is_time = *number < (style.kind == Style::Kind::time ? 400 : 1);
      return is_time ? time_text(24 * *number) : date_text(*number - book_.day_of_1970_);
    }
    // Excel writes 17 digits, as 5.0999999999999996 for 5.1.
    if (value_.find_first_of(".Ee") != std::string::npos)
      return with_plain_point(fmt::to_string(*number));
    return *number >= 0 ? fmt::format("{:0>{}}", value_, style.digits) : value_;
  }

  const Workbook& book_;
  const Sheet& sheet_;
  std::vector<Cell> cells_;
  std::map<std::pair<Index, Index>, Index> last_rows_;  ///< Of the merged cell at a row and column.
  Index row_ = -1;

  // Of the cell that is open.
  Index column_ = -1;
  std::string type_;
  Index style_ = 0;
  std::string value_;
  RichText inline_;
  bool has_formula_ = false;
};

Workbook::Workbook(const std::filesystem::path& path) : archive_(path) {
  const std::string main = "xl/workbook.xml";
  if (std::ranges::count(archive_.member_names(), main) == 0) {
    fail(
        "{} is a zip archive, but no .xlsx workbook. Save a sheet as .xlsx or CSV, or give NumPy's "
        "as a file named *.npz.",
        name());
  }
  std::map<std::string, std::string, std::less<>> parts;
  parse("xl/_rels/workbook.xml.rels", {[&](std::string_view tag, const XmlAttributes& attributes) {
          if (tag != "Relationship") return;
          const std::string target(attributes["Target"]);
          const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
          const std::string_view type = attributes["Type"];
          if (type.ends_with("/worksheet")) parts[std::string(attributes["Id"])] = part;
          if (type.ends_with("/sharedStrings") && strings_.empty()) read_strings(part);
          if (type.ends_with("/styles") && styles_.empty()) read_styles(part);
        }});
  parse(main, {[&](std::string_view tag, const XmlAttributes& attributes) {
          if (attributes["date1904"] == "1" || attributes["date1904"] == "true")
            day_of_1970_ = 24'107;
          const auto part = parts.find(attributes["id"]);
          if (tag != "sheet" || part == parts.end()) return;
          sheets_.push_back({std::string(attributes["name"]), part->second,
                             attributes["state"].ends_with("idden")});
        }});
}

void Workbook::parse(const std::string& part, const XmlHandlers& handlers) const {
  if (std::ranges::count(archive_.member_names(), part) == 0 ||
      !parse_xml(archive_.read(part), handlers)) {
    fail("{} is damaged in {}. Save it again.", name(), in_quotes(part));
  }
}

void Workbook::read_strings(const std::string& part) {
  RichText string;
  parse(part, {[&](std::string_view tag, const XmlAttributes& /*attributes*/) { string.open(tag); },
               [&](std::string_view tag, const std::string& text) {
                 string.close(tag, text);
                 if (tag == "si") strings_.push_back(string.take());
               }});
}

/// Only the letters outside quotes, brackets and escapes are codes (section 18.8.31).
Workbook::Style Workbook::style_of(std::string_view format) {
  std::string codes;
  for (std::size_t i = 0; i < format.size(); ++i) {
    const char letter = format[i];
    if (letter == '"' || letter == '[') {
      i = std::min(format.find(letter == '[' ? ']' : '"', i + 1), format.size());
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      ++i;
    } else {
      codes += letter;
    }
  }
  codes = lower_case(codes);
  const auto has = [&](const char* any) { return codes.find_first_of(any) != std::string::npos; };
  if (has("%")) return {Style::Kind::percent};
  if (has("dy") || (has("m") && !has("hs:"))) return {Style::Kind::date};
  if (has("hsm")) return {Style::Kind::time};
  const bool is_padded = codes.size() < 20 && codes.find_first_not_of('0') == std::string::npos;
  return {.digits = is_padded ? codes.size() : 0};
}

void Workbook::read_styles(const std::string& part) {
  std::map<Index, Style> defined;
  bool is_of_cells = false;
  parse(part,
        {[&](std::string_view tag, const XmlAttributes& attributes) {
           const Index id = leading_number(attributes["numFmtId"]);
           if (tag == "numFmt") defined.emplace(id, style_of(attributes["formatCode"]));
           is_of_cells |= tag == "cellXfs";
           if (tag != "xf" || !is_of_cells) return;
           styles_.push_back(defined.contains(id) ? defined[id] : style_of(built_in_format(id)));
         },
         [&](std::string_view tag, const std::string& /*text*/) {
           is_of_cells &= tag != "cellXfs";
         }});
}

std::vector<Workbook::Cell> Workbook::cells(const Sheet& sheet) const {
  SheetReader reader(*this, sheet);
  parse(sheet.part, {std::bind_front(&SheetReader::open, &reader),
                     std::bind_front(&SheetReader::close, &reader)});
  return std::move(reader).cells();
}

}  // namespace dubito
