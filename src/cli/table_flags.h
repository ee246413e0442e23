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
  flags.choice<DecimalMark>("--decimal", "MARK", table.decimal,
                            "point or comma, where 1.234 could be either [detected]");
  flags.choice<DateOrder>("--dates", "ORDER", table.dates,
                          "dmy, mdy or ymd, for dates such as 01/02/2024 [detected]");
  flags.text("--encoding", "NAME", table.encoding,
             "Of text that is not UTF-8, such as windows-1252");
  flags.text("--sheet", "NAME", table.sheet, "Of an Excel workbook [the one that has the columns]");
}

/// For fit and compare alone.
inline void declare_table_columns(Flags& flags, TableOptions& table) {
  flags.texts("--drop", "A,B", table.dropped, "Leave these columns out");
  flags.texts("--as-number", "A,B", table.as_numbers, "Keep these columns, as numbers");
  flags.texts("--as-category", "A,B", table.as_categories, "Keep these columns, as categories");
  flags.toggle("--match-case", table.match_case, "Tell apart names such as \"a\" and \"A\"");
}

/// For fit and compare alone.
inline void declare_roles(Flags& flags, ColumnRoles& roles) {
  flags.text("--weight", "COLUMN", roles.weight, "How much each row counts");
  flags.text("--group", "COLUMN", roles.group, "Rows that belong together, and are never split");
  flags.text("--time", "COLUMN", roles.time, "The order of rows: splits then only look forward");
  flags.text("--exposure", "COLUMN", roles.exposure, "The mean is proportional to it");
  flags.text("--censored", "COLUMN", roles.censored,
             "1 where the true target is at least the recorded one");
}

/// For predict alone.
inline void declare_table_output(Flags& flags, PredictCommand& predict) {
  flags.texts("--copy", "A,B", predict.copied, "Copy these columns to the front of the output");
}

}  // namespace dubito
