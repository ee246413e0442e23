#pragma once

#include "cli/flags.h"
#include "cli/table_values.h"

namespace dubito {

/// For every command that reads a table.
inline void declare_table(Flags& flags, TableOptions& table) {
  flags.texts("--missing", "TEXT", table.missing,
              "Another spelling of a missing cell; may be repeated");
  flags.option("--separator", "SIGN", "comma, semicolon, tab, spaces or any sign [detected]",
               [&table](const std::string& value) { table.separator = separator_value(value); });
  flags.option("--header", "LINE", "The line that names the columns; 0 for none [detected]",
               [&table](const std::string& value) { table.header = header_value(value); });
  flags.choice<DecimalMark>("--decimal", "MARK", table.decimal, {"point", "comma"},
                            "point or comma, where 1.234 could be either [detected]");
  flags.choice<DateOrder>("--dates", "ORDER", table.dates, {"dmy", "mdy", "ymd"},
                          "dmy, mdy or ymd, for dates such as 01/02/2024 [detected]");
}

/// For fit and compare alone.
inline void declare_table_columns(Flags& flags, TableOptions& table) {
  flags.texts("--drop", "A,B", table.dropped, "Leave these columns out");
  flags.texts("--as-number", "A,B", table.as_numbers, "Keep these columns, as numbers");
  flags.texts("--as-category", "A,B", table.as_categories, "Keep these columns, as categories");
  flags.toggle("--match-case", table.match_case, "Tell apart names such as \"a\" and \"A\"");
}

/// For predict alone.
inline void declare_table_output(Flags& flags, PredictCommand& predict) {
  flags.texts("--copy", "A,B", predict.copied, "Copy these columns to the front of the output");
}

}  // namespace dubito
