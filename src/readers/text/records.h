#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "readers/text/splitter.h"
#include "readers/text/table_text.h"

namespace dubito {

/// A place in the head of a file.
struct TextPosition {
  std::size_t offset = 0;
  Index line = 1;
};

/// Goes through the records of delimited text, in constant memory. Commas separate the cells
/// unless `start_at` says otherwise.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path, const TableOptions& options = {},
                        std::span<const std::string> expected = {});

  [[nodiscard]] const TypedRows* typed() const { return file_.typed(); }

  // Only before the first record.

  /// The start of the file: at least some lines of it, however wide they are.
  [[nodiscard]] const std::string& head() const { return text_; }
  [[nodiscard]] bool head_is_all() const { return has_ended_; }
  void start_at(TextPosition position, char separator);

  /// Moves to the next record that is not a blank line. Returns false at the end of the file.
  bool next();

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] Index line() const { return record_line_; }
  /// The blank lines just above the record, beyond those of a file that is double-spaced.
  [[nodiscard]] Index blank_lines() const { return blank_lines_ / spacing_; }
  [[nodiscard]] Index first_blank_line() const { return record_line_ - blank_lines() * spacing_; }
  [[nodiscard]] std::span<const std::string_view> cells() const { return splitter_.cells(); }
  [[nodiscard]] Index size() const { return std::ssize(cells()); }
  [[nodiscard]] std::string_view operator[](Index cell) const { return cells()[cell]; }

 private:
  [[nodiscard]] bool is_double_spaced();
  void read_more();
  void check(const Splitter::Outcome& outcome) const;

  TableText file_;
  Splitter splitter_{','};
  std::string text_;
  TextPosition unread_;
  std::size_t checked_ = 0;  ///< So many bytes of the text are known to be UTF-8.
  bool has_ended_ = false;
  Index record_line_ = 0;
  Index blank_lines_ = 0;
  Index spacing_ = 1;
};

}  // namespace dubito
