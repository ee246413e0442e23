#pragma once

#include <span>
#include <string>

/// Telling row counters and identifiers from real whole numbers. Values alone cannot tell a counter
/// from a day or a dose, so the name must agree, or the place where the columns have no names.
namespace dubito {

/// Whether the name is one that people give to a row number or a key, as "id" or "PassengerId".
bool is_identifier_name(const std::string& name);

/// Whether it is that of a key, or of something that is measured again and again, as "patient".
bool is_name_of_units(const std::string& name);

/// Whether they are whole numbers under the name of a key, of which many come in several rows.
bool are_repeated_keys(const std::string& name, std::span<const double> values);

/// Whether the values count 0, 1, 2... or 1, 2, 3...
bool counts_rows(std::span<const double> values);

/// Whether the values under such a name are whole, and either count up in runs or seldom repeat.
/// Under a name that a quantity could have too, as "index", they must never repeat.
bool are_keys(const std::string& name, std::span<const double> values);

/// Whether they are serial numbers even without a name: they have 5 to 9 digits, seldom repeat, and
/// rise from row to row but for some steps back, which a quantity that was sorted would not have.
bool are_serial_numbers(std::span<const double> values);

}  // namespace dubito
