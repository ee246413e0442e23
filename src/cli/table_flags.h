#pragma once

#include "cli/flags.h"

namespace dubito {

/// For every command that reads a table.
inline void declare_table(Flags& flags, TableOptions& table) {
  flags.texts("--missing", "TEXT", table.missing,
              "Another spelling of a missing cell; may be repeated");
}

/// For fit and compare alone.
inline void declare_table_columns(Flags& /*flags*/, TableOptions& /*table*/) {}

/// For predict alone.
inline void declare_table_output(Flags& /*flags*/, PredictCommand& /*predict*/) {}

}  // namespace dubito
