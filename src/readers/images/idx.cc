#include "readers/images/idx.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/shape.h"
#include "core/system/resources.h"
#include "core/text.h"
#include "readers/input_file.h"

namespace dubito {
namespace {

using Word = std::array<std::uint8_t, 4>;

struct IdxArray {
  Shape shape{};
  std::vector<std::uint8_t> values{};
};

Word read_word(InputFile& file) {
  Word word{};
  if (file.read(std::as_writable_bytes(std::span(word))) != word.size()) {
    fail("{} is cut short within its IDX header. Copy it again.", file.name());
  }
  return word;
}

Shape read_shape(InputFile& file) {
  constexpr std::uint8_t unsigned_byte = 0x08;
  const Word magic = read_word(file);
  if (magic[0] != 0 || magic[1] != 0) {
    fail("{} is not an IDX file, which starts with two zero bytes.", file.name());
  }
  if (magic[2] != unsigned_byte) {
    fail("{} has the IDX type 0x{:02x}, but dubito reads only unsigned bytes (0x08).", file.name(),
         magic[2]);
  }
  Shape shape(magic[3]);
  for (Index& length : shape) {
    for (const std::uint8_t byte : read_word(file)) length = length * 256 + byte;
    if (length == 0) fail("{} is empty: one of its axes has length 0.", file.name());
  }
  return shape;
}

[[noreturn]] void fail_cut_short(const InputFile& file, const Shape& shape) {
  fail("{} is cut short: it lacks the bytes for its header's shape, {}. Copy it again.",
       file.name(), to_string(shape));
}

IdxArray read_array(const std::filesystem::path& path) {
  InputFile file(path);
  IdxArray array{.shape = read_shape(file)};

  // A damaged header must not claim the memory. Deflate shrinks data at most 1032 times.
  double claimed = 1;
  for (const Index length : array.shape) claimed *= static_cast<double>(length);
  std::error_code unknown_size;
  if (claimed > 1032 * static_cast<double>(std::filesystem::file_size(path, unknown_size))) {
    fail_cut_short(file, array.shape);
  }

  require_memory(claimed, fmt::format("reading {}", file.name()), "");
  const auto size = static_cast<std::size_t>(element_count(array.shape));
  array.values.reserve(size);
  while (array.values.size() < size) {
    const std::size_t start = array.values.size();
    array.values.resize(std::min(size, start + (1U << 20U)));
    const auto block = std::as_writable_bytes(std::span(array.values).subspan(start));
    if (file.read(block) != block.size()) fail_cut_short(file, array.shape);
  }
  std::array<std::byte, 1> extra{};
  if (file.read(extra) != 0) {
    fail("{} is damaged: it has more bytes than its header's shape, {}, needs.", file.name(),
         to_string(array.shape));
  }
  return array;
}

}  // namespace

Images read_idx(const std::filesystem::path& images, const std::filesystem::path& labels) {
  IdxArray pixels = read_array(images);
  if (pixels.shape.size() == 3) pixels.shape.push_back(1);
  if (pixels.shape.size() != 4) {
    fail("{} has the shape {}, but images are [rows, height, width], perhaps with channels last.",
         printable(images.string()), to_string(pixels.shape));
  }
  Images read{.shape = without_first_axis(pixels.shape), .pixels = std::move(pixels.values)};
  if (labels.empty()) return read;

  IdxArray classes = read_array(labels);
  if (classes.shape != Shape{read.rows()}) {
    fail("{} has the shape {}, but {} needs one label for each of its {}.",
         printable(labels.string()), to_string(classes.shape), printable(images.string()),
         counted(read.rows(), "image"));
  }
  read.labels = std::move(classes.values);
  return read;
}

}  // namespace dubito
