#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dubito {

/// Without spaces, tabs, line ends and no-break spaces at either end.
std::string_view trimmed(std::string_view text);

/// The trimmed pieces between separators, of which there is always at least one.
std::vector<std::string> split(std::string_view text, char separator);

/// With A to Z lowered, whatever the locale.
std::string lower_case(std::string_view text);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

/// How many of its first bytes are well-formed UTF-8.
std::size_t utf8_prefix(std::string_view text);

inline bool is_utf8(std::string_view text) { return utf8_prefix(text) == text.size(); }

/// By Unicode's case folding, with each accent apart from its letter. Broken UTF-8 stays as it is.
std::string case_folded(std::string_view text);

/// With control characters and broken UTF-8 spelled as \xNN, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// Printable, cut short if it is long, and in double quotes: a user's text within a message.
std::string in_quotes(std::string_view text);

/// As `"a", "b", "c" and 7 more`.
std::string quoted_list(std::span<const std::string> names, std::size_t most = 12);

/// As "1 row", "12,000 rows" or "2 classes".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace dubito
