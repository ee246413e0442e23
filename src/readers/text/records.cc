#include "readers/text/records.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

constexpr std::size_t read_bytes = 1U << 17U;
constexpr std::size_t most_cell_bytes = 1U << 20U;
constexpr std::size_t most_record_bytes = 16U << 20U;

Index line_ends_in(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

}  // namespace

RecordReader::RecordReader(const std::filesystem::path& path, const TableOptions& options,
                           std::span<const std::string> expected)
    : file_(path, options, expected) {
  constexpr Index enough_lines = 30;
  constexpr std::size_t enough_bytes = 4U << 20U;
  do {
    read_more();
  } while (!has_ended_ && text_.size() < enough_bytes && line_ends_in(text_) < enough_lines);
  if (!has_ended_ && text_.size() < read_bytes) read_more();  // Finds the end of a short file.
}

void RecordReader::start_at(TextPosition position, char separator) {
  unread_ = position;
  splitter_ = Splitter(separator);
  spacing_ = is_double_spaced() ? 2 : 1;
}

/// Whether every line of the head ends twice. In a few rows that may be chance, unless the ending
/// is the CR CR LF that Windows makes of CR LF.
bool RecordReader::is_double_spaced() {
  constexpr Index least_records = 10;
  constexpr Index most_records = 200;
  Index records = 0;
  Index blank_lines = 0;
  for (std::size_t at = unread_.offset; at < text_.size() && records < most_records;) {
    const Splitter::Outcome outcome = splitter_.split(text_, at, has_ended_);
    at += outcome.bytes;
    if (outcome.status == Splitter::Status::blank_line) {
      ++blank_lines;
      continue;
    }
    if (outcome.status != Splitter::Status::record) break;
    if (records++ > 0 && blank_lines % 2 == 0) return false;
    blank_lines = 0;
  }
  return records >= least_records || text_.find("\r\r\n") != std::string::npos;
}

bool RecordReader::next() {
  blank_lines_ = 0;
  while (!has_ended_ || unread_.offset < text_.size()) {
    record_line_ = unread_.line;
    const Splitter::Outcome outcome = splitter_.split(text_, unread_.offset, has_ended_);
    check(outcome);
    unread_ = {unread_.offset + outcome.bytes, unread_.line + outcome.lines};
    if (outcome.status == Splitter::Status::record) return true;
    if (outcome.status == Splitter::Status::blank_line) ++blank_lines_;
    if (outcome.status == Splitter::Status::incomplete) read_more();
  }
  return false;
}

void RecordReader::read_more() {
  text_.erase(0, unread_.offset);
  checked_ -= std::exchange(unread_.offset, 0);
  const std::size_t start = text_.size();
  has_ended_ = !file_.append_to(text_, std::max(read_bytes, start / 2));
  const std::string_view text = text_;
  const auto line_at = [&](std::size_t at) {
    return unread_.line + line_ends_in(text.substr(0, at));
  };
  if (const std::size_t zero = text.find('\0', start); zero != std::string::npos) {
    fail(
        "{} is a binary file, not a table: line {} holds a zero byte. Export the table as CSV, or "
        "if it is UTF-16 pass --encoding utf-16le.",
        name(), line_at(zero));
  }
  // The rest of a character may be still to come, unless its line has ended.
  checked_ += utf8_prefix(text.substr(checked_));
  if (checked_ < text.size() && (has_ended_ || line_ends_in(text.substr(checked_)) > 0)) {
    fail(
        "{} line {} is not UTF-8. Pass --encoding windows-1252 if Excel saved it, or save it as "
        "CSV UTF-8.",
        name(), line_at(checked_));
  }
}

void RecordReader::check(const Splitter::Outcome& outcome) const {
  using Status = Splitter::Status;
  const std::size_t bytes =
      outcome.status == Status::incomplete ? text_.size() - unread_.offset : outcome.bytes;
  if (bytes > most_record_bytes) {
    fail("{} line {}: the row is over {} MiB long. Is a quote left open?", name(), line(),
         most_record_bytes >> 20U);
  }
  if (outcome.status == Status::open_quote) {
    fail(
        "{} line {}: the quote that opens cell {} is not closed where the cell ends. Close it, and "
        "write a quote within the cell as \"\".",
        name(), line(), size() + 1);
  }
  if (outcome.status == Status::too_many_cells) {
    fail("{} line {} has over {}, the most that dubito reads.", name(), line(),
         counted(most_columns, "cell"));
  }
  for (Index cell = 0; outcome.bytes > most_cell_bytes && cell < size(); ++cell) {
    if (cells()[cell].size() <= most_cell_bytes) continue;
    fail("{} line {}: cell {} is over {} MiB long, the most that dubito reads. Shorten it.", name(),
         line(), cell + 1, most_cell_bytes >> 20U);
  }
}

}  // namespace dubito
