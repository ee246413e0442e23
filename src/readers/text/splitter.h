#pragma once

#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// As a separator: any run of spaces and tabs.
inline constexpr char by_spaces = ' ';

/// As a separator: none, for a table of one column.
inline constexpr char by_nothing = '\x1F';

inline constexpr Index most_columns = 100'000;

/// Cuts one record of delimited text into cells: unquoted, trimmed and in UTF-8. It reads RFC 4180,
/// and also any line ending, spaces around cells, and quotes within an unquoted cell.
class Splitter {
 public:
  enum class Status {
    record,
    blank_line,
    incomplete,  ///< The record may go on beyond the text.
    open_quote,  ///< In the cell that follows `cells`.
    too_many_cells,
  };

  struct Outcome {
    Status status = Status::record;
    std::size_t bytes = 0;  ///< With the line ending.
    Index lines = 0;
  };

  explicit Splitter(char separator);

  /// Splits the record at `start`. The text must hold no zero byte; `is_all` says that none
  /// follows.
  Outcome split(const std::string& text, std::size_t start, bool is_all);

  /// They last until the text changes, or until the next split.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  // Each takes a position in the text and returns the next. The string's final zero stops them.
  [[nodiscard]] const char* skip_spaces(const char* at) const;
  /// Null unless it is short ASCII, unquoted, and not at the very end of the text.
  const char* read_simple_line(const char* at, const char* text_end);
  const char* read_plain_cell(const char* at);
  const char* read_quoted_cell(const char* at, Index& lines);  ///< At the closing quote, if any.

  [[nodiscard]] bool ends_cell(char letter) const {
    return ends_cell_[static_cast<unsigned char>(letter)];
  }
  void add_cell(std::string_view cell, bool is_ascii);

  char separator_;
  std::array<bool, 256> ends_cell_{};
  std::vector<std::string_view> cells_;
  std::deque<std::string> rewritten_;  ///< The cells that the text does not hold as they are.
};

}  // namespace dubito
