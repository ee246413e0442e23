#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <cmath>
#include <numbers>
#include <string>

#include "core/key.h"
#include "dubito/tensor.h"
#include "support/scratch_folder.h"

/// Small data files in each format that the program reads.
namespace dubito {

inline std::string gzipped(const std::string& bytes) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder / "bytes.gz").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return folder.read("bytes.gz");
}

inline std::string idx_bytes(const Shape& shape, const std::string& values, char type = 0x08) {
  std::string bytes{'\0', '\0', type, static_cast<char>(shape.size())};
  for (const Index length : shape) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(length >> shift);
  }
  return bytes + values;
}

/// Between 0 and 1.
inline double sample_uniform(Key key) {
  return (static_cast<double>(key.bits() >> 12U) + 0.5) * 0x1p-52;
}

inline double sample_normal(Key key) {
  return std::sqrt(-2 * std::log(sample_uniform(key))) *
         std::cos(2 * std::numbers::pi * sample_uniform(key.with("angle")));
}

inline constexpr double house_noise = 5;

/// A price that is linear in the area, 30 higher in town, with Normal(0, house_noise) added.
inline std::string houses_csv(int rows, std::uint64_t seed, double price_factor = 1) {
  std::string text = "area,place,price\n";
  for (int row = 0; row < rows; ++row) {
    const Key key = Key(seed).with(row);
    const double area = std::round(50 + 100 * sample_uniform(key.with("area")));
    const bool town = row % 3 == 0;
    const double price = 100 + area + (town ? 30 : 0) + house_noise * sample_normal(key);
    text += fmt::format("{},{},{}\n", area, town ? "town" : "country", price * price_factor);
  }
  return text;
}

/// Three classes, far apart along x.
inline std::string species_csv(int rows, std::uint64_t seed) {
  std::string text = "x,noise,species\n";
  for (int row = 0; row < rows; ++row) {
    const Key key = Key(seed).with(row);
    text += fmt::format("{:.3f},{:.3f},{}\n", 10 * (row % 3) + sample_normal(key),
                        sample_normal(key.with("noise")), static_cast<char>('a' + row % 3));
  }
  return text;
}

/// Noisy bytes that are bright in one third of the image, which `row % 3` picks.
inline std::string banded_image(int row, int bytes) {
  std::string image;
  for (int i = 0; i < bytes; ++i) {
    const auto noise = static_cast<int>(Key(row).with(i).bits() % 50);
    image += static_cast<char>(noise + (3 * i / bytes == row % 3 ? 200 : 0));
  }
  return image;
}

/// Writes `part`-images-idx3-ubyte and its labels, which are 1, 4 and 7.
inline void write_idx_part(const ScratchFolder& folder, const std::string& part, int rows,
                           int side = 12) {
  std::string pixels;
  std::string labels;
  for (int row = 0; row < rows; ++row) {
    pixels += banded_image(row, side * side);
    labels += static_cast<char>(1 + 3 * (row % 3));
  }
  folder.write(part + "-images-idx3-ubyte", idx_bytes({rows, side, side}, pixels));
  folder.write(part + "-labels-idx1-ubyte", idx_bytes({rows}, labels));
}

/// Mostly red, green or blue images, labelled 0, 1 and 2.
inline std::string cifar_batch(int rows) {
  std::string bytes;
  for (int row = 0; row < rows; ++row) {
    bytes += static_cast<char>(row % 3);
    bytes += banded_image(row, 3072);
  }
  return bytes;
}

}  // namespace dubito
