#include "report/markup.h"

#include <fmt/format.h>

#include "core/text.h"

namespace dubito {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

/// The code of the three-byte character that starts well-formed `text`, or 0 for another.
unsigned three_byte_code(std::string_view text) {
  const auto byte = [&](std::size_t i) -> unsigned { return static_cast<unsigned char>(text[i]); };
  if ((byte(0) & 0xF0U) != 0xE0) return 0;
  return (byte(0) & 0x0FU) << 12U | (byte(1) & 0x3FU) << 6U | (byte(2) & 0x3FU);
}

bool is_disruptive(unsigned code) {
  const bool sets_direction =
      (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return sets_direction || code >= 0xFFFE;
}

/// A character's first byte carries its whole width.
double byte_width(char byte) {
  const auto among = [&](std::string_view set) { return set.find(byte) != set.npos; };
  if (continues_character(byte)) return 0;
  if (static_cast<unsigned char>(byte) >= 0xE0 || among("MW@%")) return 1;
  if (static_cast<unsigned char>(byte) >= 0x80 || among("mw")) return 0.83;
  if (among(" fijlrtI.,:;!'|()[]/\\-")) return 0.3;
  return byte >= 'A' && byte <= 'Z' ? 0.74 : 0.56;
}

}  // namespace

std::string legible(std::string_view text) {
  const std::string well_formed = printable(text);
  std::string shown;
  for (std::string_view rest = well_formed; !rest.empty();) {
    if (const unsigned code = three_byte_code(rest); is_disruptive(code)) {
      shown += fmt::format("\\u{:04x}", code);
      rest.remove_prefix(3);
    } else {
      shown += rest.front();
      rest.remove_prefix(1);
    }
  }
  return shown;
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char byte : legible(text)) {
    switch (byte) {
      case '&':
        safe += "&amp;";
        break;
      case '<':
        safe += "&lt;";
        break;
      case '>':
        safe += "&gt;";
        break;
      case '"':
        safe += "&quot;";
        break;
      case '\'':
        safe += "&#39;";
        break;
      default:
        safe += byte;
    }
  }
  return safe;
}

double text_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) width += byte_width(byte);
  return width;
}

std::string shortened(std::string_view text, double width) {
  std::string shown = legible(text);
  if (text_width(shown) <= width) return shown;
  constexpr std::string_view ellipsis = "…";
  double used = text_width(ellipsis);
  std::size_t length = 0;
  while (length < shown.size() &&
         (continues_character(shown[length]) || used + byte_width(shown[length]) <= width)) {
    used += byte_width(shown[length++]);
  }
  return shown.substr(0, length).append(ellipsis);
}

std::string text_element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

}  // namespace dubito
