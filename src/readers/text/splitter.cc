#include "readers/text/splitter.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/text.h"

namespace dubito {
namespace {

bool ends_line(char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; }

constexpr std::ptrdiff_t block_bytes = 64;

/// Bit i says whether byte i of the block is `letter`. Compilers make the comparisons side by side,
/// and one product gathers the results of eight.
std::uint64_t places_of(char letter, const char* block) {
  static_assert(std::endian::native == std::endian::little);
  std::array<bool, block_bytes> matches{};
  for (std::size_t i = 0; i < matches.size(); ++i) matches[i] = block[i] == letter;
  std::uint64_t places = 0;
  for (const auto eight : std::bit_cast<std::array<std::uint64_t, block_bytes / 8>>(matches)) {
    places = places >> 8U | (eight * 0x0102'0408'1020'4080 & 0xFF00'0000'0000'0000);
  }
  return places;
}

/// With plain spaces for no-break ones, which look the same to whoever typed them.
std::string normalised(std::string_view cell) {
  std::string text;
  for (const char byte : cell) {
    if (byte == '\xA0' && text.ends_with('\xC2')) {
      text.back() = ' ';
    } else {
      text += byte;
    }
  }
  return text;
}

/// With one quote for every two, and LF for every line ending.
std::string unescaped(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    text += cell[i] == '\r' ? '\n' : cell[i];
    if (cell[i] == '"' || cell.substr(i, 2) == "\r\n") ++i;
  }
  return text;
}

}  // namespace

Splitter::Splitter(char separator) : separator_(separator) {
  for (const char letter : {separator, '\n', '\r', '\0'}) {
    ends_cell_.at(static_cast<unsigned char>(letter)) = true;
  }
  if (separator == by_spaces) ends_cell_.at('\t') = true;
}

Splitter::Outcome Splitter::split(const std::string& text, std::size_t start, bool is_all) {
  cells_.clear();
  if (!rewritten_.empty()) rewritten_.clear();
  const char* const end = text.data() + text.size();
  const char* at = skip_spaces(text.data() + start);
  Outcome outcome{.status = ends_line(*at) ? Status::blank_line : Status::record, .lines = 1};
  const char* const simple_end =
      outcome.status == Status::record ? read_simple_line(at, end) : nullptr;
  if (simple_end != nullptr) at = simple_end;
  while (outcome.status == Status::record && simple_end == nullptr) {
    if (*at == '"') {
      at = read_quoted_cell(at + 1, outcome.lines);
      const bool is_closed = *at == '"';
      if (is_closed) ++at;
      if (separator_ != by_spaces) at = skip_spaces(at);
      if (!is_closed || !ends_cell(*at)) {
        cells_.pop_back();
        outcome.status = Status::open_quote;
        break;
      }
    } else {
      at = read_plain_cell(at);
    }
    if (separator_ == by_spaces) at = skip_spaces(at);
    if (ends_line(*at)) break;
    if (separator_ != by_spaces) at = skip_spaces(at + 1);
    if (std::ssize(cells_) == most_columns) outcome.status = Status::too_many_cells;
  }
  if (!is_all && end - at < 2) return {Status::incomplete};
  if (*at == '\r') ++at;
  if (*at == '\n') ++at;
  outcome.bytes = at - (text.data() + start);
  return outcome;
}

const char* Splitter::skip_spaces(const char* at) const {
  while (*at == ' ' || (*at == '\t' && separator_ != '\t')) ++at;
  return at;
}

const char* Splitter::read_simple_line(const char* at, const char* text_end) {
  if (separator_ == by_spaces) return nullptr;
  const std::string_view line(at, std::strcspn(at, "\n\r\""));
  const char* const end = at + line.size();
  unsigned char bits = 0;
  unsigned char lowest = 0xFF;
  for (const unsigned char byte : line) {
    bits |= byte;
    lowest = std::min(lowest, byte);
  }
  if (*end == '"' || bits >= 0x80 || std::ssize(line) >= most_columns ||
      text_end - end < block_bytes) {
    return nullptr;
  }
  for (const char* block = at; block < end; block += block_bytes) {
    std::uint64_t places = places_of(separator_, block);
    if (end - block < block_bytes) places &= (std::uint64_t{1} << (end - block)) - 1;
    for (; places != 0; places &= places - 1) {
      const char* const stop = block + std::countr_zero(places);
      cells_.emplace_back(at, stop);
      at = stop + 1;
    }
  }
  cells_.emplace_back(at, end);
  if (lowest > ' ') return end;
  for (std::string_view& cell : cells_) {
    if (!cell.empty() && (cell.front() <= ' ' || cell.back() <= ' ')) cell = trimmed(cell);
  }
  return end;
}

const char* Splitter::read_plain_cell(const char* at) {
  const char* const start = at;
  unsigned bits = 0;
  for (; !ends_cell(*at); ++at) bits |= static_cast<unsigned char>(*at);
  add_cell({start, at}, bits < 0x80);
  return at;
}

const char* Splitter::read_quoted_cell(const char* at, Index& lines) {
  const char* const start = at;
  unsigned bits = 0;
  bool has_escapes = false;
  for (; *at != '\0' && (*at != '"' || at[1] == '"'); ++at) {
    bits |= static_cast<unsigned char>(*at);
    if (*at == '\n' || (*at == '\r' && at[1] != '\n')) ++lines;
    if (*at == '"' || *at == '\r') has_escapes = true;
    if (*at == '"') ++at;
  }
  std::string_view cell(start, at);
  if (has_escapes) cell = rewritten_.emplace_back(unescaped(cell));
  add_cell(cell, bits < 0x80);
  return at;
}

void Splitter::add_cell(std::string_view cell, bool is_ascii) {
  if (!is_ascii) cell = rewritten_.emplace_back(normalised(cell));
  cells_.push_back(trimmed(cell));
}

}  // namespace dubito
