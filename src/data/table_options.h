#pragma once

#include <string>
#include <vector>

namespace dubito {

/// What a user says about a table, where the file alone cannot tell.
struct TableOptions {
  std::vector<std::string> missing{};  ///< More spellings of a missing cell.
};

}  // namespace dubito
