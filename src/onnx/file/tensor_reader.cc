#include "onnx/file/tensor_reader.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/file/file.h"
#include "onnx/file/wire.h"

namespace dubito::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores tensors little-endian.");

/// The fields of TensorProto.
enum Field : std::uint32_t {
  dimensions = 1,
  data_type = 2,
  floats = 4,
  narrow_integers = 5,
  wide_integers = 7,
  raw_data = 9,
  doubles = 10,
  unsigned_integers = 11,
  external_data = 13,
  data_location = 14,
};

/// A tensor lists its numbers in the field for its type, or else has their bytes in `raw`.
template <class T>
Tensor decoded(std::string_view message, std::string_view raw, const TypeFacts& type, Shape shape) {
  std::vector<T> values;
  values.reserve(element_count(shape));
  if (type.type == DataType::float32 && !raw.empty()) {  // Nearly all of a large file.
    values.resize(raw.size() / sizeof(T));
    std::memcpy(values.data(), raw.data(), values.size() * sizeof(T));
    raw = {};
  }
  const auto take = [&](double number) { values.push_back(static_cast<T>(number)); };
  const auto take_bits = [&](std::uint64_t bits) { take(type.decode(bits)); };
  for (Index at = 0; at + type.bytes <= std::ssize(raw); at += type.bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, raw.data() + at, type.bytes);
    take_bits(bits);
  }
  for (Reader reader = reader_of(message); reader.next();) {
    const auto is = [&](Field number, Wire wire) {
      return reader.tag_and_type() == field(number) || reader.tag_and_type() == field(number, wire);
    };
    if (is(floats, Wire::fixed32)) {
      read_floats(reader, take);
    } else if (is(doubles, Wire::fixed64) && std::is_same_v<T, double>) {
      read_doubles(reader, take);
    } else if (is(narrow_integers, Wire::varint) || is(wide_integers, Wire::varint) ||
               is(unsigned_integers, Wire::varint)) {
      read_integers(reader, take_bits);
    } else {
      reader.skip();
    }
  }
  if (std::ssize(values) != element_count(shape)) {
    fail("it has a tensor of shape {} that holds {}.", to_string(shape),
         counted(std::ssize(values), "number"));
  }
  return {std::move(shape), std::move(values)};
}

Shape shape_of(std::string_view message) {
  Shape shape;
  for (Reader reader = reader_of(message); reader.next(dimensions);) {
    if (reader.wire_type() != Wire::varint && reader.wire_type() != Wire::length_delimited) {
      fail("it has a tensor whose shape is malformed.");
    }
    read_integers(reader, [&](Index length) {
      if (shape.size() == most_axes) fail("it has a tensor of more than {} axes.", most_axes);
      shape.push_back(whole_number(static_cast<double>(length)));
    });
  }
  return shape;
}

std::size_t byte_count(std::string_view digits) {
  std::size_t count = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, count);
  if (stop != end || error != std::errc()) {
    fail("it gives {} as a count of bytes in a data file.", in_quotes(digits));
  }
  return count;
}

}  // namespace

ConstantTensor TensorReader::read(std::string_view message) try {
  const TypeFacts& type = facts_of(type_numbered(integer_field(message, data_type)));
  const bool external = integer_field(message, data_location) == 1;
  const std::string_view raw = external ? external_bytes(message) : bytes_field(message, raw_data);
  Shape shape = shape_of(message);
  budget_.spend(std::max(element_count(shape), std::ssize(raw) / type.bytes));
  const auto decode = is_whole(type.type) || type.bytes == 8 ? decoded<double> : decoded<float>;
  return {decode(message, raw, type, std::move(shape)), type.type};
} catch (const protozero::exception&) {
  fail("it has a tensor that is malformed.");
}

std::string_view TensorReader::external_bytes(std::string_view message) {
  std::map<std::string_view, std::string_view> entries{{"offset", "0"}};
  for_each_field(message, external_data, [&](std::string_view entry) {
    entries[bytes_field(entry, 1)] = bytes_field(entry, 2);
  });
  const std::string_view location = entries["location"];
  const std::string_view bytes = file_named(location);
  const std::size_t offset = byte_count(entries["offset"]);
  const std::size_t rest = bytes.size() - std::min(offset, bytes.size());
  const std::size_t length = entries.contains("length") ? byte_count(entries["length"]) : rest;
  if (offset > bytes.size() || length > rest) {
    fail("its data file {} is cut short, or belongs to another export.", in_quotes(location));
  }
  return bytes.substr(offset, length);
}

std::string_view TensorReader::file_named(std::string_view location) {
  namespace fs = std::filesystem;
  if (!folder_)
    fail("it keeps weights in {}, so it must be read from a file.", in_quotes(location));
  const fs::path relative(location);
  const auto refuse = [&] {
    fail("it names the data file {}, which is outside the model's folder.", in_quotes(location));
  };
  if (relative.is_absolute() || std::count(relative.begin(), relative.end(), "..") > 0) refuse();

  std::error_code error;
  const fs::path folder = fs::canonical(*folder_, error);
  const fs::path path = error ? fs::path() : fs::canonical(folder / relative, error);
  if (error || !fs::is_regular_file(path, error)) {
    fail("its data file {} is not beside it. Copy the two together.", in_quotes(location));
  }
  if (*path.lexically_relative(folder).begin() == "..") refuse();  // A link leads out.

  const auto [entry, is_new] = files_.try_emplace(path, path);
  if (is_new) budget_.grant_for(entry->second.bytes().size());
  return text_of(entry->second.bytes());
}

}  // namespace dubito::onnx
