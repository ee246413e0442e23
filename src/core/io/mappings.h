#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

/// Which memory is a MappedFile's, so that code which has only a view of it can ask.
namespace dubito {

void add_mapping(std::span<const std::byte> mapping);
void remove_mapping(std::span<const std::byte> mapping);

/// Notes how the mapping's file is now, for require_unchanged.
void watch_mapping(std::span<const std::byte> mapping, const std::filesystem::path& path);

/// Takes the pages out of resident memory, if they are mapped. It would erase any others.
void drop_mapped_pages(std::span<const std::byte> bytes);

/// Throws if the bytes lie in a watched file that has been written into, which changes what a
/// mapping shows. Call it after reading them. Renaming another file over it does no harm.
void require_unchanged(std::span<const std::byte> bytes);

}  // namespace dubito
