#pragma once

#include <string>

#include "readers/text/csv.h"
#include "support/scratch_folder.h"

/// Reading back what the commands print.
namespace dubito {

inline Table parse_csv(const std::string& text) {
  const ScratchFolder folder;
  return read_table(folder.write("output.csv", text));
}

inline double number_at(const Table& table, const std::string& column, Index row) {
  return std::stod(std::string((*table.find(column))[row]));
}

}  // namespace dubito
