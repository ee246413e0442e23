// Reads eight characters at a time as one word, since a loop over them would take a wrong branch
// whenever the number of digits changed. With fast_float, a table of short numbers loads at half
// the speed.

#include "readers/text/plain_decimal.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/text.h"

namespace dubito {
namespace {

/// The first character is the lowest byte.
using EightBytes = std::uint64_t;
static_assert(std::endian::native == std::endian::little);

constexpr double not_plain = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t most_digits = 18;
constexpr std::size_t most_whole_digits = 15;

/// Each is exact as a double too.
template <class Number>
constexpr auto powers_of_ten = [] {
  std::array<Number, most_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers.at(i) = 10 * powers.at(i - 1);
  return powers;
}();

constexpr EightBytes in_each_byte(unsigned char byte) {
  return byte * EightBytes{0x0101'0101'0101'0101};
}

/// From 1 to 8 characters as the last bytes of a word, with 0 to 9 for digits and zeros before.
inline EightBytes digits_at(const char* text, std::size_t count) {
  const auto part = [&]<class Part>(Part bytes, std::size_t offset) {
    std::memcpy(&bytes, text + offset, sizeof bytes);
    return EightBytes{static_cast<Part>(bytes ^ in_each_byte('0'))} << (8 * (8 - count + offset));
  };
  if (count >= 4) return part(std::uint32_t{}, 0) | part(std::uint32_t{}, count - 4);
  return part(std::uint8_t{}, 0) | part(std::uint8_t{}, count / 2) |
         part(std::uint8_t{}, count - 1);
}

/// The top bit of each byte that is over 9. A carry can only come from such a byte.
constexpr EightBytes non_digits(EightBytes word) {
  return (word | (word + in_each_byte(0x7F - 9))) & in_each_byte(0x80);
}

/// Joins eight digits into pairs, then into fours, then into one number.
constexpr EightBytes value_of(EightBytes digits) {
  const EightBytes pairs = (digits * (1 + (10U << 8U)) >> 8U) & 0x00FF'00FF'00FF'00FF;
  const EightBytes fours = (pairs * (1 + (100U << 16U)) >> 16U) & 0x0000'FFFF'0000'FFFF;
  return fours * (1 + (EightBytes{10'000} << 32U)) >> 32U;
}

/// The double nearest to digits / 10^places, given one within two units of its last bit.
///
/// The `estimate`, m / 2^s, falls short by (digits 2^s - m 10^places) / 10^places of those units.
/// That numerator is small, so it is exact though its terms wrap around. The quotient is a multiple
/// of 5^-places, so its own rounding is too slight to carry it across a tie.
double corrected(double estimate, EightBytes digits, std::size_t places) {
  constexpr EightBytes leading_bit = EightBytes{1} << 52U;
  const auto bits = std::bit_cast<EightBytes>(estimate);
  const EightBytes m = leading_bit + bits % leading_bit;
  const EightBytes s = 1023 + 52 - bits / leading_bit;
  const auto unit = std::bit_cast<double>((1023 - s) * leading_bit);
  const auto rest =
      static_cast<std::int64_t>((digits << s) - m * powers_of_ten<EightBytes>[places]);
  return estimate + static_cast<double>(rest) / powers_of_ten<double>[places] * unit;
}

/// For text with no sign that takes so many words, of which only the first may be short.
template <std::size_t words>
double magnitude(std::string_view text, char mark) {
  EightBytes digits = 0;
  std::size_t places = 0;
  for (std::size_t later = words; later-- > 0;) {
    const std::size_t end = text.size() - 8 * later;
    EightBytes word =
        later == words - 1 ? digits_at(text.data(), end) : digits_at(&text[end - 8], 8);
    const EightBytes others = non_digits(word);
    if (others == 0) {
      digits = digits * 100'000'000 + value_of(word);
      continue;
    }
    if (places > 0 || (others & (others - 1)) != 0) return not_plain;
    places = 8 * later + std::countl_zero(others) / 8;
    if (places == 0 || text[text.size() - 1 - places] != mark) return not_plain;
    const EightBytes up_to_mark = others ^ (others - 1);
    word = (word & ~up_to_mark) | (word << 8U & up_to_mark);
    digits = digits * 10'000'000 + value_of(word);
  }
  const std::size_t whole_digits = text.size() - (places == 0 ? 0 : places + 1);
  if (whole_digits > (text.front() == '0' ? 1 : most_whole_digits)) return not_plain;

  // Digits that a double holds exactly are rounded only once (Clinger 1990).
  const double quotient =
      static_cast<double>(static_cast<std::int64_t>(digits)) / powers_of_ten<double>[places];
  return words < 3 || digits <= EightBytes{1} << 53U ? quotient
                                                     : corrected(quotient, digits, places);
}

/// For a digit, a point, and then too many digits or an exponent, as numpy.savetxt writes.
double scientific(std::string_view text) {
  if (!is_digit(text[0]) || text[1] != '.') return not_plain;
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return stop == text.data() + text.size() && error == std::errc() ? number : not_plain;
}

/// Out of line, so that short cells need not save the registers that this takes.
[[gnu::noinline]] double long_decimal(double sign, std::string_view text, char mark) {
  const bool fits = text.size() <= most_digits + (text.front() == '0' ? 2 : 1);
  const double number = !fits               ? not_plain
                        : text.size() <= 16 ? magnitude<2>(text, mark)
                                            : magnitude<3>(text, mark);
  return sign * (std::isnan(number) && mark == '.' ? scientific(text) : number);
}

}  // namespace

double plain_decimal(std::string_view cell, char mark) {
  static constexpr std::array signs{1.0, -1.0};
  if (cell.empty()) return not_plain;
  const auto minus = static_cast<std::size_t>(cell.front() == '-');
  cell.remove_prefix(minus);
  if (cell.empty()) return not_plain;
  if (cell.size() > 8) return long_decimal(signs[minus], cell, mark);
  return signs[minus] * magnitude<1>(cell, mark);
}

}  // namespace dubito
