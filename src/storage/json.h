#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string_view>

#include "core/fail.h"

namespace dubito {

/// Parses JSON from a file. What is malformed comes back as a discarded value, which is no object.
/// Throws InputError for deep nesting, since copying or printing that would overflow the stack.
inline nlohmann::json parse_json(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += letter == '\\' ? 1 : 0;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > deepest) {
      fail("its JSON is nested more than {} deep.", deepest);
    }
  }
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
}

/// Throws InputError unless each of these members is absent, an integer or a list of them. The
/// library would cast any other number, which is undefined if it is too large.
inline void require_integers(const nlohmann::json& object,
                             std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!object.contains(key)) continue;
    for (const nlohmann::json& number : object[key]) {  // A scalar is a list of itself.
      if (!number.is_number_integer()) fail("its \"{}\" is not a whole number of 64 bits.", key);
    }
  }
}

}  // namespace dubito
