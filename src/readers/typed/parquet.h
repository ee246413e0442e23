#pragma once

#include <filesystem>

#include "readers/typed/parquet_module.h"

/// Parquet, through the optional module. Each throws InputError if that is not there.
namespace dubito {

void require_parquet();

std::unique_ptr<TypedRows> read_parquet(const std::filesystem::path& path);

std::string parquet_bytes(std::span<const TypedColumn> columns);

}  // namespace dubito
