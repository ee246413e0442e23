#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/notation.h"

/// What the text of one cell stands for. Cells come trimmed, and no locale plays a part.
namespace dubito {

/// A decimal number such as 12, -.5, +3. or 1e-3. "inf" and overflow give infinity; never NaN.
std::optional<double> parse_number(std::string_view cell);

/// The same with that decimal mark, and perhaps with thousands grouped by the other mark, by spaces
/// or by apostrophes: 1,234.5 or 1.234,5 or 1 234,5.
std::optional<double> parse_number(std::string_view cell, DecimalMark mark);

/// The digits of such a number, with a decimal point and no groups.
std::string plain_spelling(std::string_view number, DecimalMark mark);

/// Whether it is within a factor of 2 of the range: a safe allowance between 1.234 and 1234.
inline bool is_near_range(double value, double lowest, double highest) {
  return value >= std::min(lowest / 2, lowest * 2) && value <= std::max(highest / 2, highest * 2);
}

/// 1 for yes, y, true or t, and 0 for no, n, false or f, in any case.
std::optional<double> parse_truth(std::string_view cell);

/// What is left of a name once its case and the lengths of its spaces no longer count.
std::string folded(std::string_view name);

/// Whether it is a number but for commas, grouping, a currency or a percent sign: 2,6 or $1,200.
bool is_formatted_number(std::string_view cell);

/// Recognises the usual spellings of a missing cell, and a user's own.
class MissingCells {
 public:
  /// A spelling that is a number also matches that number spelled otherwise.
  explicit MissingCells(std::span<const std::string> spellings = {});

  /// Leaves out "None", "-" and the like, which are fair names for a category.
  [[nodiscard]] bool among_text(std::string_view cell) const;

  [[nodiscard]] bool among_numbers(std::string_view cell) const;

  /// Whether the user named this very text.
  [[nodiscard]] bool has_spelling(std::string_view cell) const {
    return std::ranges::find(spellings_, cell) != spellings_.end();
  }

  /// Whether the user named this number.
  [[nodiscard]] bool has_number(double number) const {
    return std::ranges::find(numbers_, number) != numbers_.end();
  }

 private:
  [[nodiscard]] bool is_named_by_user(std::string_view cell) const;

  std::vector<std::string> spellings_;
  std::vector<double> numbers_;
};

}  // namespace dubito
