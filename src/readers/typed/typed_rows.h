#pragma once

#include <string>
#include <vector>

namespace dubito {

/// The rows of a format whose cells have types, spelled as a clean CSV file would have them. One
/// reader of tables then serves every format, and all give the same model.
class TypedRows {
 public:
  virtual ~TypedRows() = default;

  /// Whether the first row is made of the format's own names, and so is no row of the file.
  [[nodiscard]] virtual bool has_names() const { return true; }

  /// Returns false at the end. All rows are equally long, but for empty ones.
  virtual bool next(std::vector<std::string>& cells) = 0;
};

/// A number with a decimal point, spelled so that this cannot pass for a mark of thousands.
inline std::string with_plain_point(std::string number) {
  const std::size_t point = number.find_last_not_of("0123456789");
  if (point != std::string::npos && number[point] == '.' && point + 4 == number.size())
    number += '0';
  return number;
}

}  // namespace dubito
