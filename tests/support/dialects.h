#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/key.h"
#include "support/sample_data.h"

/// Writes one table in the many ways that people save it.
namespace dubito {

struct SampleRow {
  int count = 0;
  int cents = 0;  ///< Of an amount.
  bool lacks_amount = false;
  int month = 1;  ///< Of 2024.
  int day = 1;
  bool paid = false;
  std::size_t place = 0;

  [[nodiscard]] double amount() const { return cents / 100.0; }
  [[nodiscard]] int days_since_1970() const {
    return 19'722 + std::array{0, 31, 60}.at(month - 1) + day;
  }
};

inline const std::vector<std::string> sample_names{"count", "net amount", "when", "paid", "place"};
inline const std::vector<std::string> sample_places{
    "Zürich", "St. Ives, East", "a;b", "the \"Old\" Mill", "two\nlines", "tab\tbed"};

/// The second row has an amount with decimals and a day past the 12th, which leaves no doubt.
inline std::vector<SampleRow> sample_rows(Key key, int count) {
  std::vector<SampleRow> rows;
  for (int i = 0; i < count; ++i) {
    const auto below = [&](const char* what, int end) {
      return static_cast<int>(key.with(i).with(what).bits() % end);
    };
    rows.push_back({.count = 100 + below("count", 20'000),
                    .cents = i == 1 ? -123'450 : below("cents", 400'000'000) - 100'000'000,
                    .lacks_amount = i != 1 && below("gap", 10) == 0,
                    .month = 1 + below("month", 3),
                    .day = i == 1 ? 25 : 1 + below("day", 28),
                    .paid = i % 3 == 0,
                    .place = i % sample_places.size()});
  }
  return rows;
}

/// Every choice is drawn from the key.
class RandomDialect {
 public:
  explicit RandomDialect(Key key) : key_(key) {}

  [[nodiscard]] bool has_header() const { return !chance("headerless", 5); }

  [[nodiscard]] std::string bytes(const std::vector<SampleRow>& rows) const {
    const std::string encoding = one_of("encoding", {"", "", "mark", "mark", "16le", "16be"});
    const std::string bytes = encoded(text(rows), encoding);
    return chance("gzip", 6) ? gzipped(bytes) : bytes;
  }

  [[nodiscard]] std::string text(const std::vector<SampleRow>& rows) const {
    const std::string empty_row =
        is_spaced() || chance("blank", 2) ? end() : line({"", "", "", "", ""});
    std::string text;
    if (!is_spaced() && chance("sep", 6)) text += "sep=" + separator() + end();
    if (chance("title", 3)) {
      text += is_spaced() || chance("bare title", 2) ? "Sales" + end()
                                                     : line({"Sales, all regions", "", "", "", ""});
      text += empty_row;
    }
    if (has_header()) text += line(sample_names);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      text += line(cells_of(rows[i]));
      if (i % 17 == 3 && chance("empty rows", 3)) text += empty_row;
    }
    if (chance("empty end", 3)) return text + empty_row + empty_row;
    return chance("open end", 2) ? text.substr(0, text.size() - end().size()) : text;
  }

 private:
  [[nodiscard]] bool chance(const char* what, unsigned one_in) const {
    return key_.with(what).bits() % one_in == 0;
  }
  [[nodiscard]] std::string one_of(const char* what, const std::vector<std::string>& all) const {
    return all[key_.with(what).bits() % all.size()];
  }
  [[nodiscard]] std::string separator() const {
    return one_of("separator", {",", ";", "\t", "|", " "});
  }
  [[nodiscard]] bool is_spaced() const { return separator() == " "; }
  [[nodiscard]] std::string end() const { return one_of("end", {"\n", "\r\n", "\r"}); }
  [[nodiscard]] bool has_commas() const { return chance("decimal comma", 2); }

  /// Of a number of hundredths.
  [[nodiscard]] std::string number(int hundredths, bool with_decimals) const {
    const std::string group = one_of("group", {"", "", has_commas() ? "." : ",", "\u00a0", "'"});
    std::string text = std::to_string(std::abs(hundredths) / 100);
    for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, group);
    if (with_decimals)
      text += fmt::format("{}{:02}", has_commas() ? ',' : '.', std::abs(hundredths) % 100);
    return (hundredths < 0 ? one_of("minus", {"-", "-", "\u2212"}) : "") + text;
  }

  [[nodiscard]] std::vector<std::string> cells_of(const SampleRow& row) const {
    const std::string pattern =
        one_of("date", {"2024-{0:02}-{1:02}", "{1:02}/{0:02}/2024", "{0}/{1}/2024",
                        "{1:02}.{0:02}.24", "{1}-{2}-2024", "{2} {1}, 2024"});
    const char* month = std::array{"Jan", "Feb", "Mar"}.at(row.month - 1);
    return {number(100 * row.count, false),
            row.lacks_amount ? one_of("missing", {"", "NA", "?", "null", "#N/A", "-", "None"})
                             : number(row.cents, true),
            fmt::format(fmt::runtime(pattern), row.month, row.day, month),
            row.paid ? one_of("truth", {"yes", "TRUE", "Y", "1"})
                     : one_of("truth", {"no", "FALSE", "N", "0"}),
            sample_places[row.place]};
  }

  [[nodiscard]] std::string quoted(const std::string& cell) const {
    const bool must =
        cell.find_first_of(separator() + "\"\n" + (is_spaced() ? "\t" : "")) != std::string::npos ||
        (is_spaced() && cell.empty());
    if (!must && !chance("all quoted", 4)) return cell;
    std::string text = "\"";
    for (const char letter : cell) {
      text += letter == '"' ? "\"\"" : letter == '\n' ? end() : std::string(1, letter);
    }
    return text + '"';
  }

  [[nodiscard]] std::string line(const std::vector<std::string>& cells) const {
    const std::string between =
        one_of("before", {"", "", " "}) + separator() + one_of("after", {"", "", "  "});
    std::string text;
    for (std::size_t i = 0; i < cells.size(); ++i)
      text += (i > 0 ? between : "") + quoted(cells[i]);
    return text + (chance("spare columns", 4) ? separator() + separator() : "") + end();
  }

  /// The text holds no character beyond U+FFFF.
  static std::string encoded(const std::string& text, const std::string& encoding) {
    if (encoding.empty() || encoding == "mark")
      return (encoding.empty() ? "" : "\xEF\xBB\xBF") + text;
    std::u16string codes = u"\uFEFF";
    for (const unsigned char byte : text) {
      if ((byte & 0xC0U) == 0x80) {
        codes.back() = static_cast<char16_t>((codes.back() << 6U) | (byte & 0x3FU));
      } else {
        codes += static_cast<char16_t>(byte & (byte < 0x80 ? 0x7FU : byte < 0xE0 ? 0x1FU : 0x0FU));
      }
    }
    std::string bytes;
    for (const char16_t code : codes) {
      if (encoding == "16be") bytes += static_cast<char>(code >> 8U);
      bytes += static_cast<char>(code);
      if (encoding == "16le") bytes += static_cast<char>(code >> 8U);
    }
    return bytes;
  }

  Key key_;
};

}  // namespace dubito
