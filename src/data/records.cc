#include "data/records.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/dialect.h"

namespace dubito {
namespace {

constexpr std::size_t buffer_bytes = 1U << 16U;
constexpr std::size_t most_record_bytes = 16U << 20U;
constexpr Index most_cells = 100'000;

}  // namespace

RecordReader::RecordReader(const std::filesystem::path& path) : file_(path), buffer_(buffer_bytes) {
  refill();
  const Dialect dialect = detect_dialect(unread_, name());
  delimiter_ = dialect.delimiter;
  unread_.remove_prefix(dialect.preamble);
}

bool RecordReader::next() {
  text_.clear();
  ends_.clear();
  for (skip_spaces(); peek() == '\n' || peek() == '\r'; skip_spaces()) skip_line_ending();
  if (peek() == end_of_file) return false;
  record_line_ = line_;
  while (true) {
    skip_spaces();
    if (peek() == '"') {
      read_quoted_cell();
    } else {
      read_plain_cell();
    }
    ends_.push_back(text_.size());
    if (peek() != static_cast<unsigned char>(delimiter_)) return true;
    unread_.remove_prefix(1);
    if (size() == most_cells) {
      fail("{} line {} has over {}, the most that dubito reads.", name(), record_line_,
           counted(most_cells, "cell"));
    }
  }
}

std::string_view RecordReader::operator[](Index cell) const {
  const std::size_t start = cell == 0 ? 0 : ends_[cell - 1];
  return trimmed({text_.data() + start, ends_[cell] - start});
}

void RecordReader::refill() {
  if (text_.size() > most_record_bytes) {
    fail("{} line {}: the row is over {} MiB long. Is a quote left open?", name(), record_line_,
         most_record_bytes >> 20U);
  }
  unread_ = {buffer_.data(), file_.read(std::as_writable_bytes(std::span(buffer_)))};
}

void RecordReader::skip_spaces() {
  for (int byte = peek(); (byte == ' ' || byte == '\t') && byte != delimiter_; byte = peek()) {
    unread_.remove_prefix(1);
  }
}

void RecordReader::skip_line_ending() {
  if (peek() == '\r') unread_.remove_prefix(1);
  if (peek() == '\n') unread_.remove_prefix(1);
  ++line_;
}

bool RecordReader::ends_cell(int byte) const {
  return byte == static_cast<unsigned char>(delimiter_) || byte == '\n' || byte == '\r' ||
         byte == end_of_file;
}

void RecordReader::read_plain_cell() {
  while (!ends_cell(peek())) {
    std::size_t length = 0;
    for (; length < unread_.size(); ++length) {
      const int byte = static_cast<unsigned char>(unread_[length]);
      if (ends_cell(byte)) break;
      require_text_byte(byte);
    }
    text_ += unread_.substr(0, length);
    unread_.remove_prefix(length);
  }
}

void RecordReader::read_quoted_cell() {
  const Index opening_line = line_;
  unread_.remove_prefix(1);
  for (int byte = peek(); byte != end_of_file; byte = peek()) {
    require_text_byte(byte);
    if (byte == '\n' || byte == '\r') {
      skip_line_ending();
      text_ += '\n';
      continue;
    }
    unread_.remove_prefix(1);
    if (byte == '"') {
      if (peek() != '"') {
        skip_spaces();
        if (ends_cell(peek())) return;
        break;
      }
      unread_.remove_prefix(1);
    }
    text_ += static_cast<char>(byte);
  }
  fail(
      "{} line {}: the quote that opens cell {} is not closed where the cell ends. Close it, and "
      "write a quote within the cell as \"\".",
      name(), opening_line, size() + 1);
}

void RecordReader::require_text_byte(int byte) const {
  if (byte == 0) {
    fail("{} is a binary file, not a table: line {} holds a zero byte. Export the table as CSV.",
         name(), line_);
  }
}

}  // namespace dubito
