#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "data/input_file.h"
#include "dubito/tensor.h"

namespace dubito {

/// Splits delimited text into records of cells, in constant memory. It reads RFC 4180, and also
/// any line ending, spaces around cells, blank lines, and quotes within an unquoted cell.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path);

  /// Moves to the next record that is not a blank line. Returns false at the end of the file.
  bool next();

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] Index line() const { return record_line_; }
  [[nodiscard]] Index size() const { return std::ssize(ends_); }

  /// A cell of the current record, unquoted and trimmed.
  [[nodiscard]] std::string_view operator[](Index cell) const;

 private:
  static constexpr int end_of_file = -1;

  /// The next byte, without moving past it.
  int peek() {
    if (unread_.empty()) refill();
    return unread_.empty() ? end_of_file : static_cast<unsigned char>(unread_.front());
  }

  void refill();
  void skip_spaces();
  void skip_line_ending();
  [[nodiscard]] bool ends_cell(int byte) const;
  void read_plain_cell();
  void read_quoted_cell();
  void require_text_byte(int byte) const;

  InputFile file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  char delimiter_ = ',';
  Index line_ = 1;
  Index record_line_ = 0;
  std::string text_;  ///< The current record's cells, end to end.
  std::vector<std::size_t> ends_;
};

}  // namespace dubito
