#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dubito/tensor.h"

/// The names of categories and classes, which people spell in more ways than one.
namespace dubito {

/// How many cells have each spelling.
using Spellings = std::unordered_map<std::string_view, Index>;

/// Whether they are all ways to say yes or no, 1 and 0 among them, and both answers occur.
bool are_truths(const Spellings& spellings);

struct DistinctNames {
  std::vector<std::string> names{};   ///< Numbers by value, and then text by the alphabet.
  std::vector<std::string> merged{};  ///< Two spellings of one name, if there are any.
};

/// Unless `match_case` is set, spellings that differ only in case or spaces, or that say yes or no
/// alike, are one name. It takes the commonest of them.
DistinctNames distinct_names(const Spellings& spellings, bool match_case);

/// What a model stores in place of a name that may be personal: "#" and 16 hexadecimal digits of a
/// hash. NameIndex finds it as it would the name, in any case unless `match_case` is set.
std::string masked_name(std::string_view name, bool match_case);

/// Finds a cell among names. Failing its very text, it may differ in case or spaces if only one
/// name comes as close, or match by value, since one program writes 1 where another has 1,0 or yes.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names);

  [[nodiscard]] std::optional<Index> find(std::string_view cell) const;
  [[nodiscard]] std::optional<Index> find(double number) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  };

  std::unordered_map<std::string, Index, Hash, std::equal_to<>> by_text_;
  std::map<std::string, std::optional<Index>> by_folded_;
  std::map<double, Index> by_value_;
  bool are_truths_ = false;
  bool has_masked_ = false;
};

}  // namespace dubito
