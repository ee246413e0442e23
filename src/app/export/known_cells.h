#pragma once

#include <filesystem>

#include "encoding/encoding.h"

namespace dubito::exported {

/// ONNX can only look a cell up as it is spelled, where predict also folds and hashes it.
struct KnownCells {
  /// For each column, the value of each spelling that is not a new category.
  std::vector<std::map<std::string, double>> spellings{};

  /// By a unit's number, its values in the columns that make its key.
  std::map<Index, std::vector<double>> units{};
};

/// Those that the encoding spells out, and those in the table `names` if there is one. It warns of
/// the categories and units that the table lacks. Throws InputError if they need a table and have
/// none, and for a column of free text.
KnownCells known_cells(const Encoding& encoding, const std::filesystem::path& names,
                       std::vector<std::string>& warnings);

}  // namespace dubito::exported
