#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "readers/typed/typed_rows.h"

/// What the optional module that links Apache Arrow offers. Its functions throw
/// std::runtime_error.
namespace dubito {

struct TypedColumn {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>> cells;
};

struct ParquetModule {
  std::unique_ptr<TypedRows> (*read)(const std::string& path);
  std::string (*bytes_of)(std::span<const TypedColumn> columns);
};

}  // namespace dubito

extern "C" [[gnu::visibility("default")]] const dubito::ParquetModule* dubito_parquet_module();
