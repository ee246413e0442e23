#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "app/commands.h"

namespace dubito {

enum class Format { table, arrays, folder };  ///< One picture counts as a folder.

/// Throws if the source is given the options of another format.
Format format_of(const DataSource& source);

/// Whether it is a folder with a training part and a test part.
bool has_parts(const DataSource& source);

/// Whether it is PNG and JPEG files, each row of which has a file's name.
bool is_pictures(const DataSource& source);

/// Throws unless `output` can be written, and writing it would destroy none of `inputs`.
void require_output(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

struct Output {
  std::string_view name;       ///< What a message calls it, such as its flag.
  std::filesystem::path path;  ///< Empty or "-" for standard output.
};

/// Throws if two are one file, by any spelling or link, or if one would have to be a folder that
/// holds a later one. They need not exist yet.
void require_apart(const std::vector<Output>& outputs);

/// Throws unless the model's file is named, and require_output accepts it.
void require_model_output(const std::filesystem::path& output, const std::filesystem::path& data);

/// The last part of a path, which is all that a report for others should tell.
std::string short_name(const std::filesystem::path& path);

/// Writes a whole file or nothing.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws InputError for standard input or a pipe, which only one of a job's ranks could read.
void require_readable_by_ranks(const std::filesystem::path& input);

}  // namespace dubito
