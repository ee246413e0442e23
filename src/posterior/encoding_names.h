#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "dubito/tensor.h"

namespace dubito {

/// Finds a cell among categories or classes. A number also matches by value, since one program
/// writes 1 where another writes 1.0.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names);

  [[nodiscard]] std::optional<Index> find(std::string_view cell) const;

 private:
  std::map<std::string, Index, std::less<>> by_text_;
  std::map<double, Index> by_value_;
};

}  // namespace dubito
