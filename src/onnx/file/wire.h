#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

/// Protocol Buffers, as far as ONNX needs them. Broken bytes throw protozero::exception.
namespace dubito::onnx {

using Reader = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

/// A field's number and encoding, as Reader::tag_and_type gives them. protozero only asserts that
/// a field is read as it was written, so every switch is on both.
constexpr std::uint32_t field(std::uint32_t number, Wire wire = Wire::length_delimited) {
  return protozero::tag_and_type(number, wire);
}

inline Reader reader_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

inline std::string_view read_bytes(Reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

/// Passes on each number of a repeated field, whether or not it is packed.
template <class Take>
void read_integers(Reader& reader, const Take& take) {
  if (reader.wire_type() == Wire::varint) return take(reader.get_int64());
  for (const std::int64_t number : reader.get_packed_int64()) take(number);
}

template <class Take>
void read_floats(Reader& reader, const Take& take) {
  if (reader.wire_type() == Wire::fixed32) return take(reader.get_float());
  for (const float number : reader.get_packed_float()) take(number);
}

template <class Take>
void read_doubles(Reader& reader, const Take& take) {
  if (reader.wire_type() == Wire::fixed64) return take(reader.get_double());
  for (const double number : reader.get_packed_double()) take(number);
}

/// The last occurrence of a string or message field, or else nothing.
inline std::string_view bytes_field(std::string_view message, std::uint32_t number) {
  std::string_view found;
  for (Reader reader = reader_of(message); reader.next(number, Wire::length_delimited);) {
    found = read_bytes(reader);
  }
  return found;
}

/// Passes on each occurrence of a repeated string or message field.
template <class Take>
void for_each_field(std::string_view message, std::uint32_t number, const Take& take) {
  for (Reader reader = reader_of(message); reader.next(number, Wire::length_delimited);) {
    take(read_bytes(reader));
  }
}

/// Protocol Buffers take an absent integer for 0.
inline std::int64_t integer_field(std::string_view message, std::uint32_t number) {
  std::int64_t found = 0;
  for (Reader reader = reader_of(message); reader.next(number, Wire::varint);) {
    found = reader.get_int64();
  }
  return found;
}

}  // namespace dubito::onnx
