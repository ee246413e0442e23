#include "readers/arrays/npy_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

#include "core/fail.h"
#include "core/io/files.h"
#include "core/shape.h"
#include "core/text.h"
#include "readers/arrays/npy.h"

namespace dubito {
namespace {

NpyHeader header_of(const std::filesystem::path& path, const std::string& name) {
  const MappedFile file(path);
  NpyHeader header = parse_npy_header(
      {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()}, name);
  if (header.kind == 'S' || header.kind == 'U') fail("{} holds text, but must hold numbers.", name);
  return header;
}

/// Format version 1.0, padded so that the data starts at a multiple of 64 bytes.
std::string float64_header(const Shape& shape) {
  constexpr Index prefix = 10;
  std::string text =
      fmt::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': ({}), }}",
                  std::endian::native == std::endian::little ? '<' : '>', fmt::join(shape, ", "));
  text.resize(round_up(prefix + std::ssize(text) + 1, 64) - prefix, ' ');
  text.back() = '\n';
  const std::string version{'\1', '\0'};
  return fmt::format("{}NUMPY{}{}{}{}", '\x93', version, static_cast<char>(text.size() % 256),
                     static_cast<char>(text.size() / 256), text);
}

}  // namespace

NpyReader::NpyReader(const std::filesystem::path& path)
    : name_(printable(path.string())), header_(header_of(path, name_)) {
  stream_.rdbuf()->pubsetbuf(nullptr, 0);  // Each read follows a seek.
  stream_.open(path, std::ios::binary);
}

NpyReader::NpyReader(std::string name, Tensor array)
    : name_(std::move(name)),
      header_{.item_size = byte_size(array.type()), .shape = array.shape()},
      in_memory_(std::move(array)) {}

Tensor NpyReader::read(std::size_t axis, Index first, Index count) {
  // The wanted entries lie in runs, one for each setting of the axes that vary more slowly.
  const std::span lengths(header_.shape);
  Index runs = element_count(lengths.first(axis));
  Index entry_items = element_count(lengths.subspan(axis + 1));
  if (header_.fortran_order) std::swap(runs, entry_items);
  const Index entry = entry_items * header_.item_size;
  if (count * entry == 0) runs = 0;  // An array with no elements may claim any number of them.

  const auto bytes = std::make_shared<std::vector<std::byte>>(runs * count * entry);
  for (Index run = 0; run < runs; ++run) {
    const Index start = header_.data_offset + (run * lengths[axis] + first) * entry;
    std::byte* const into = bytes->data() + run * count * entry;
    if (in_memory_) {
      std::ranges::copy(in_memory_->bytes().subspan(start, count * entry), into);
    } else {
      stream_.seekg(start).read(reinterpret_cast<char*>(into), count * entry);
    }
  }
  if (!stream_) fail("cannot read all of {}.", name_);
  NpyHeader part = header_;
  part.shape[axis] = count;
  if (in_memory_) return {part.shape, in_memory_->type(), *bytes, bytes};
  return decode_npy(*bytes, part, bytes).numbers;
}

NpyWriter::NpyWriter(std::filesystem::path path)
    : path_(std::move(path)), spool_(std::tmpfile(), std::fclose) {
  if (!spool_) fail_to_spool();
}

void NpyWriter::fail_to_spool() const {
  fail("cannot keep the draws for {} in a temporary file: {}.", printable(path_.string()),
       std::generic_category().message(errno));
}

void NpyWriter::add(const Tensor& chunk) {
  const Index rows = chunk.shape()[0];
  const Index draws = chunk.shape()[1];
  const Index earlier = shape_[1];
  shape_ = chunk.shape();
  shape_[0] = draws;
  shape_[1] = earlier + rows;
  chunk_rows_.push_back(rows);

  const std::span values = chunk.values<double>();
  const std::size_t width = element_count(std::span(shape_).subspan(2));
  for (Index draw = 0; draw < draws; ++draw) {
    for (Index row = 0; row < rows; ++row) {
      const double* own = &values[(row * draws + draw) * width];
      if (std::fwrite(own, sizeof(double), width, spool_.get()) != width) fail_to_spool();
    }
  }
}

void NpyWriter::commit() {
  AtomicFile file(path_);
  file.write(float64_header(shape_));
  const Index draws = shape_[0];
  const Index row_bytes = element_count(std::span(shape_).subspan(2)) * Index{sizeof(double)};
  std::vector<std::byte> run;
  for (Index draw = 0; draw < draws; ++draw) {
    Index earlier = 0;
    for (const Index rows : chunk_rows_) {
      run.resize(rows * row_bytes);
      if (std::fseek(spool_.get(), (earlier * draws + draw * rows) * row_bytes, SEEK_SET) != 0 ||
          std::fread(run.data(), 1, run.size(), spool_.get()) != run.size()) {
        fail_to_spool();
      }
      file.write(run);
      earlier += rows;
    }
  }
  file.commit();
}

}  // namespace dubito
