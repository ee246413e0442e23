#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/sample_data.h"

/// NumPy's files, written without NumPy.
namespace dubito {

inline std::string little_endian(std::uint64_t number, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i, number >>= 8U) bytes += static_cast<char>(number);
  return bytes;
}

inline std::string npy_with_header(std::string header, const std::string& data, int version = 1) {
  const int width = version == 1 ? 2 : 4;
  header.resize((8 + width + header.size() + 64) / 64 * 64 - 9 - width, ' ');
  return "\x93NUMPY" + little_endian(version, 2) + little_endian(header.size() + 1, width) +
         header + '\n' + data;
}

inline std::string npy_bytes(const std::string& type, const Shape& shape, const std::string& data,
                             bool fortran_order = false) {
  return npy_with_header(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                     type, fortran_order ? "True" : "False", fmt::join(shape, ", "),
                                     shape.size() == 1 ? "," : ""),
                         data);
}

template <class T>
std::string raw_bytes(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const char*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

inline std::string npy_doubles(const Shape& shape, const std::vector<double>& values) {
  return npy_bytes("<f8", shape, raw_bytes(values));
}

struct ZipStyle {
  bool deflated = false;
  bool zip64 = false;  ///< In the directory too, as for a file of over 2 GB.
  const char* suffix = ".npy";
};

/// Each array becomes the member NAME.npy. As with NumPy, every local header is zip64.
inline std::string npz_bytes(const std::map<std::string, std::string>& arrays,
                             ZipStyle style = {}) {
  const auto le = little_endian;
  const auto small = [&](std::uint64_t number) { return le(style.zip64 ? ~0U : number, 4); };
  std::string members;
  std::string directory;
  for (const auto& [array, contents] : arrays) {
    const std::string name = array + style.suffix;
    // Gzip is a 10-byte header, the deflate stream, the CRC and the size.
    const std::string gzip = gzipped(contents);
    const std::string packed = style.deflated ? gzip.substr(10, gzip.size() - 18) : contents;
    const std::string common = le(45, 2) + le(0, 2) + le(style.deflated ? 8 : 0, 2) + le(0, 4) +
                               gzip.substr(gzip.size() - 8, 4);
    const std::string sizes = le(contents.size(), 8) + le(packed.size(), 8);
    const std::string extra =
        style.zip64 ? le(1, 2) + le(24, 2) + sizes + le(members.size(), 8) : "";
    directory += fmt::format("PK\1\2{}{}{}{}{}{}{}{}{}{}", le(45, 2), common, small(packed.size()),
                             small(contents.size()), le(name.size(), 2), le(extra.size(), 2),
                             le(0, 10), small(members.size()), name, extra);
    members += fmt::format("PK\3\4{}{}{}{}{}{}{}{}{}", common, le(~0ULL, 8), le(name.size(), 2),
                           le(20, 2), name, le(1, 2), le(16, 2), sizes, packed);
  }
  std::string file = members + directory;
  if (style.zip64) {
    const std::string locator = "PK\6\7" + le(0, 4) + le(file.size(), 8) + le(1, 4);
    file += "PK\6\6" + le(44, 8) + le(0, 12) + le(arrays.size(), 8) + le(arrays.size(), 8) +
            le(directory.size(), 8) + le(members.size(), 8) + locator;
  }
  return file + "PK\5\6" + le(0, 4) + le(arrays.size(), 2) + le(arrays.size(), 2) +
         small(directory.size()) + small(members.size()) + le(0, 2);
}

}  // namespace dubito
