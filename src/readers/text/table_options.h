#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/notation.h"

namespace dubito {

/// What a user says about a table, where the file alone cannot tell.
struct TableOptions {
  std::vector<std::string> missing{};  ///< More spellings of a missing cell.

  // How the file is written. What is left unset is worked out from it.
  std::optional<char> separator{};       ///< A space stands for any run of spaces and tabs.
  std::optional<std::int64_t> header{};  ///< The line that names the columns, or 0 if none does.
  std::optional<DecimalMark> decimal{};
  std::optional<DateOrder> dates{};
  std::string encoding{};  ///< As iconv names it. A byte order mark overrides it; empty is UTF-8.
  std::string sheet{};     ///< Of a workbook.

  // How to learn from it. Each entry is a name, else a position from 1, else several of those
  // between commas.
  std::vector<std::string> dropped{};
  std::vector<std::string> as_numbers{};
  std::vector<std::string> as_categories{};
  bool match_case = false;  ///< Keeps apart names that differ only in case or spaces.

  bool operator==(const TableOptions&) const = default;
};

}  // namespace dubito
