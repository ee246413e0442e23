#pragma once

#include <string_view>

namespace dubito {

/// What precedes Exif data in a JPEG file. Some programs copy it into a PNG file too.
inline constexpr std::string_view exif_prefix("Exif\0\0", 6);

/// Tag 0x0112 of the first directory of a TIFF structure, with or without that prefix. It is 1,
/// upright, if absent or damaged.
int exif_orientation(std::string_view tiff);

}  // namespace dubito
