#include "table/amounts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/text.h"
#include "table/cells.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;
using Words = std::set<std::string, std::less<>>;

Words words_of(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  return {words.begin(), words.end()};
}

/// A sign, or a code of ISO 4217.
bool is_currency(std::string_view text) {
  static const Words currencies = words_of(
      "$ € £ ¥ ￥ ¢ ₹ ₽ ₩ ₺ ₪ ₫ ₴ ₦ ₱ ฿ ₿ US$ A$ AU$ C$ CA$ HK$ MX$ NT$ NZ$ R$ S$ Rs Rs. Rp kr kr. "
      "zł Kč AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD "
      "BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD "
      "FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY "
      "KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU "
      "MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD "
      "RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY "
      "TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG");
  return currencies.contains(text);
}

/// Single letters are left out, since codes end in them too.
bool is_usual_unit(std::string_view unit) {
  static const Words units = words_of(
      "% ‰ ° °c °f kg mg µg lb oz ton tonne gram km cm mm nm µm mi mile ft feet in inch yd meter "
      "metre m2 m² m3 m³ km2 km² sqm sqft ha acre ml cl dl cc gal liter litre ms sec second min "
      "minute hr hour day week month yr year km/h kmh kph mph m/s mpg kmpl rpm hp bhp kw kwh MW "
      "MWh mAh hz khz MHz ghz kB KB MB GB TB pa hpa kpa bar psi mmhg cal kcal kj dB ppm bpm px");
  return units.contains(folded_unit(unit));
}

bool is_letter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }

/// Letters, and the signs of units. Digits come only as in m2 and l/100km.
bool may_be_unit(std::string_view text) {
  constexpr std::size_t most_bytes = 16;
  if (text.size() > most_bytes || text.starts_with('.') || std::ranges::count(text, ' ') > 2) {
    return false;
  }
  if (text.size() > 1 && (text.ends_with('2') || text.ends_with('3'))) text.remove_suffix(1);
  bool is_per = false;
  return std::ranges::all_of(text, [&](char byte) {
    is_per = is_per || byte == '/';
    return is_letter(byte) || static_cast<unsigned char>(byte) >= 0x80 ||
           "%$/^. '\""sv.find(byte) != std::string_view::npos || (is_per && is_digit(byte));
  });
}

/// The length of the digits at the start, with the marks, groups and exponent between them.
std::size_t length_of_digits(std::string_view text) {
  static constexpr std::array joints{"."sv,      ","sv,      " "sv, "'"sv, "\u2019"sv,
                                     "\u202f"sv, "\u2009"sv, "e"sv, "E"sv, "e-"sv,
                                     "E-"sv,     "e+"sv,     "E+"sv};
  for (std::size_t end = 0;;) {
    while (end < text.size() && is_digit(text[end])) ++end;
    const std::string_view rest = text.substr(end);
    const auto* joint = std::ranges::find_if(joints, [&](std::string_view one) {
      return rest.size() > one.size() && rest.starts_with(one) && is_digit(rest[one.size()]);
    });
    if (joint == joints.end()) return end;
    end += joint->size();
  }
}

/// Removes spaces, the narrow ones that French puts before a unit too.
std::string_view bare(std::string_view text) {
  if (text.starts_with("\u202f") || text.starts_with("\u2009")) text.remove_prefix(3);
  return trimmed(text);
}

/// Takes a sign or the opening bracket of accountants off either end of `before`, and the closing
/// bracket off `after`. Says whether the amount is negative.
bool remove_sign(std::string_view& before, std::string_view& after) {
  for (const std::string_view sign : {"-"sv, "\u2212"sv, "+"sv, "("sv}) {
    const bool leads = before.starts_with(sign);
    if (!leads && !before.ends_with(sign)) continue;
    const std::string_view rest =
        bare(leads ? before.substr(sign.size()) : before.substr(0, before.size() - sign.size()));
    if (!leads && !is_currency(rest)) continue;  // The hyphen of SKU-1042.
    if (sign == "(") {
      if (!after.starts_with(')') && !after.ends_with(')')) continue;
      after = bare(after.substr(after.starts_with(')') ? 1 : 0, after.size() - 1));
    }
    before = rest;
    return sign != "+";
  }
  return false;
}

/// These multiply only beside a currency: 5m is five metres.
bool is_unit_too(std::string_view multiplier) {
  return multiplier == "m" || multiplier == "b" || multiplier == "T" || multiplier == "MM";
}

/// Takes a multiplier off the start of `after`, if the rest is a currency, a rate or nothing.
std::string_view remove_multiplier(std::string_view& after, bool has_currency) {
  if (is_currency(after)) return {};
  for (std::size_t size = after.size(); size > 0; --size) {
    const std::string_view start = after.substr(0, size);
    if (power_of(start) == 0) continue;
    const std::string_view rest = bare(after.substr(size));
    const bool is_money = has_currency ? rest.empty() || rest.starts_with('/') : is_currency(rest);
    if (!is_money && (!rest.empty() || is_unit_too(start))) continue;
    after = rest;
    return start;
  }
  return {};
}

}  // namespace

std::optional<Amount> split_amount(std::string_view cell) {
  std::size_t start = std::ranges::find_if(cell, is_digit) - cell.begin();
  if (start == cell.size()) return std::nullopt;
  const bool follows_mark = start > 0 && (cell[start - 1] == '.' || cell[start - 1] == ',');
  if (follows_mark && (start == 1 || !is_letter(cell[start - 2]))) --start;  // $.50, not Rs.50
  Amount amount{.digits = cell.substr(start, length_of_digits(cell.substr(start)))};
  const std::string_view digits = amount.digits;
  std::string_view before = bare(cell.substr(0, start));
  std::string_view after = bare(cell.substr(start + digits.size()));
  amount.is_negative = remove_sign(before, after);
  const bool is_padded = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  if ((before.empty() && after.empty()) || is_padded || !may_be_unit(before) ||
      !may_be_unit(after) ||
      !(parse_number(digits, DecimalMark::point) || parse_number(digits, DecimalMark::comma))) {
    return std::nullopt;
  }
  const bool has_currency = is_currency(before);
  amount.multiplier = remove_multiplier(after, has_currency);
  amount.unit = before;
  if (!before.empty() && !after.empty() && !after.starts_with('/')) amount.unit += ' ';
  amount.unit += after;
  if (amount.unit.empty()) {
    amount.unit = unit_one;
    if (amount.multiplier == "B") amount.kind = Amount::Kind::suffixed;
  } else if (!before.empty()) {
    if (!has_currency && before != "%") amount.kind = Amount::Kind::prefixed;
  } else if (!is_currency(after) && !is_usual_unit(after)) {
    amount.kind = Amount::Kind::suffixed;
  }
  return amount;
}

int power_of(std::string_view multiplier) {
  static const std::array names{
      words_of("k K thousand Thousand"), words_of("m M MM mn Mn Mio Mio. million Million"),
      words_of("b B bn Bn Mrd Mrd. billion Billion"), words_of("T tn trillion Trillion")};
  const auto* found =
      std::ranges::find_if(names, [&](const Words& words) { return words.contains(multiplier); });
  return found == names.end() ? 0 : 3 * static_cast<int>(found - names.begin() + 1);
}

std::string folded_unit(std::string_view unit) {
  static constexpr std::array aliases{std::pair("€"sv, "EUR"sv), std::pair("£"sv, "GBP"sv),
                                      std::pair("US$"sv, "USD"sv), std::pair("₹"sv, "INR"sv)};
  for (const auto& [sign, code] : aliases) {
    if (unit == sign) unit = code;
  }
  if (unit.ends_with('.')) unit.remove_suffix(1);
  // Case tells mW from MW, Gb from GB, and g from G.
  const bool is_symbol = unit.size() <= 3 && (unit.starts_with('M') || unit.starts_with('m'));
  const bool keeps_case =
      unit.size() == 1 || is_symbol || (unit.size() == 2 && unit[1] == 'B' && unit[0] != 'L');
  std::string text = keeps_case ? std::string(unit) : lower_case(unit);
  std::erase(text, ' ');
  if (text.size() > 2 && text.ends_with('s') && is_letter(text[text.size() - 2])) text.pop_back();
  return text;
}

std::string with_plain_digits(std::string_view cell, DecimalMark mark) {
  std::string plain(cell);
  const std::optional<Amount> amount = split_amount(cell);
  if (!amount || !parse_number(amount->digits, mark)) return plain;
  return plain.replace(amount->digits.data() - cell.data(), amount->digits.size(),
                       plain_spelling(amount->digits, mark));
}

std::optional<double> parse_amount(std::string_view cell, std::string_view unit) {
  const int unit_power = is_unit_too(unit) ? 0 : power_of(unit);
  const std::optional<Amount> amount = split_amount(cell);
  if (!amount) {
    const std::optional<double> number = parse_number(cell);
    return unit_power == 0 || number == 0 ? number : std::nullopt;
  }
  if (unit_power != 0) unit = unit_one;
  const std::optional<double> number = parse_number(amount->digits);
  if (!number || (amount->unit != unit && folded_unit(amount->unit) != folded_unit(unit))) {
    return std::nullopt;
  }
  // By way of text, so that 1.1K is the same double as 1100.
  const int power = power_of(amount->multiplier) - unit_power;
  const double size = power == 0 ? *number
                                 : parse_number(fmt::format("{}e{}", amount->digits, power))
                                       .value_or(*number * std::pow(10.0, power));
  return amount->is_negative ? -size : size;
}

std::optional<DecimalMark> mark_of_amount(std::string_view cell, std::string_view unit,
                                          double lowest, double highest) {
  const std::optional<Amount> amount = split_amount(cell);
  if (!amount || !parse_number(amount->digits, DecimalMark::comma)) return DecimalMark::point;
  const auto by_point = parse_amount(with_plain_digits(cell, DecimalMark::point), unit);
  const auto by_comma = parse_amount(with_plain_digits(cell, DecimalMark::comma), unit);
  if (!by_comma || by_point == by_comma) return DecimalMark::point;
  if (!by_point) return DecimalMark::comma;
  const bool point_fits = is_near_range(*by_point, lowest, highest);
  if (point_fits == is_near_range(*by_comma, lowest, highest)) return std::nullopt;
  return point_fits ? DecimalMark::point : DecimalMark::comma;
}

std::string describe_amount(std::string_view unit) {
  if (unit == unit_one) return "a number such as 800, 950K or 1.2M";
  if (parse_amount("1", unit)) return fmt::format("an amount in {}", in_quotes(unit));
  return fmt::format("an amount that ends in {}, as the column's others do", in_quotes(unit));
}

}  // namespace dubito
