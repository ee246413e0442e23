#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"

/// An enumeration that users name has one table of words: a function words_of(Enum) in its
/// namespace.
namespace dubito {

template <class Enum>
using WordTable = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::string word_for(Enum value) {
  const WordTable<Enum> table = words_of(value);
  return std::ranges::find(table, value, &std::pair<std::string, Enum>::second)->first;
}

/// Throws InputError, which names the option, for a word that is not in the table.
template <class Enum>
Enum value_named(std::string_view option, std::string_view word) {
  std::vector<std::string> words;
  for (const auto& [known, value] : words_of(Enum{})) {
    if (known == word) return value;
    words.push_back(known);
  }
  fail("{} is {}, but must be one of {}.{}", option, in_quotes(word), fmt::join(words, ", "),
       suggestion(word, words));
}

}  // namespace dubito
