#pragma once

#include <filesystem>
#include <string_view>

#include "app/commands.h"

namespace dubito {

enum class Format { table, arrays, folder };  ///< One picture counts as a folder.

/// Throws if the source is given the options of another format.
Format format_of(const DataSource& source);

/// Whether it is a folder with a training part and a test part.
bool has_parts(const DataSource& source);

/// Whether it is PNG and JPEG files, each row of which has a file's name.
bool is_pictures(const DataSource& source);

/// The last part of a path, which is all that a report for others should tell.
std::string short_name(const std::filesystem::path& path);

/// Writes a whole file or nothing.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws InputError for standard input or a pipe, which only one of a job's ranks could read.
void require_readable_by_ranks(const std::filesystem::path& input);

}  // namespace dubito
