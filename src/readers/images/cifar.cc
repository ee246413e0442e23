#include "readers/images/cifar.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/fail.h"
#include "readers/input_file.h"
#include "readers/text/records.h"

namespace dubito {
namespace {

constexpr std::size_t side = 32;
constexpr std::size_t channels = 3;
constexpr std::size_t plane = side * side;
constexpr std::size_t record_bytes = 1 + channels * plane;

std::vector<std::string> read_label_names(const std::filesystem::path& path) {
  std::vector<std::string> names;
  RecordReader lines(path);
  while (lines.next()) {
    std::string name(lines[0]);
    if (lines.size() != 1 || std::find(names.begin(), names.end(), name) != names.end()) {
      fail("{} line {}: each line must hold one name that no other has.", lines.name(),
           lines.line());
    }
    names.push_back(std::move(name));
  }
  return names;
}

/// The size once unpacked, which gzip records in its last four bytes. It only sizes the buffer,
/// so that growing it never holds the pixels twice.
std::size_t expected_bytes(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) return 0;
  if (path.extension() != ".gz") return size;
  std::ifstream file(path, std::ios::binary);
  file.seekg(-4, std::ios::end);
  std::size_t unpacked = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    unpacked |= std::size_t{static_cast<std::uint8_t>(file.get())} << shift;
  }
  return std::min(unpacked, 10 * size);  // A cut file ends in noise.
}

void append_batch(const std::filesystem::path& path, Images& images) {
  const std::size_t classes = images.label_names.empty() ? 10 : images.label_names.size();
  InputFile file(path);
  std::array<std::uint8_t, record_bytes> record{};
  for (Index number = 1;; ++number) {
    const std::size_t count = file.read(std::as_writable_bytes(std::span(record)));
    if (count == 0 && number > 1) return;
    if (count != record_bytes) {
      fail("{} is cut short: record {} has {} bytes of {}. Copy it again.", file.name(), number,
           count, record_bytes);
    }
    if (record[0] >= classes) {
      fail("{} record {} has the label {}, but the classes are 0 to {}. Is it CIFAR-10?",
           file.name(), number, record[0], classes - 1);
    }
    images.labels.push_back(record[0]);
    images.pixels.resize(images.pixels.size() + channels * plane);
    const auto image = std::span(images.pixels).last(channels * plane);
    for (std::size_t pixel = 0; pixel < plane; ++pixel) {
      for (std::size_t channel = 0; channel < channels; ++channel) {
        image[pixel * channels + channel] = record[1 + channel * plane + pixel];
      }
    }
  }
}

}  // namespace

Images read_cifar(std::span<const std::filesystem::path> batches,
                  const std::filesystem::path& label_names) {
  Images images{.shape = {side, side, channels}};
  if (!label_names.empty()) images.label_names = read_label_names(label_names);
  std::size_t bytes = 0;
  for (const std::filesystem::path& batch : batches) bytes += expected_bytes(batch);
  images.pixels.reserve(bytes);
  for (const std::filesystem::path& batch : batches) append_batch(batch, images);
  return images;
}

}  // namespace dubito
