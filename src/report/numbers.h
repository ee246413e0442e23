#pragma once

#include <string>

/// Numbers as a reader wants them, whatever the locale.
namespace dubito {

/// With that many decimals, commas between thousands and a true minus sign, as "−12,345.6".
std::string with_decimals(double value, int decimals);

/// The decimals that show three significant digits.
int significant_decimals(double value);

/// To three significant digits, with an exponent if it is tiny or huge.
std::string rounded(double value);

/// Whether `rounded` writes it without an exponent.
bool is_moderate(double value);

/// As "12.3%".
std::string percent(double fraction, int decimals = 1);

/// As "90%" or "99.5%", for a level that the user chose.
std::string exact_percent(double fraction);

}  // namespace dubito
