#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "readers/typed/typed_rows.h"

namespace dubito {

/// The rows of the `named` sheet of a workbook. With no name, it is the one visible sheet that has
/// the `expected` names near its top, or failing any the first that is not empty.
std::unique_ptr<TypedRows> read_sheet(const std::filesystem::path& path, const std::string& named,
                                      std::span<const std::string> expected);

}  // namespace dubito
