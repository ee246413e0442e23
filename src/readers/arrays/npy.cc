#include "readers/arrays/npy.h"

#include <utf8proc.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/fail.h"
#include "core/float16.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {
namespace {

using Bytes = std::span<const std::byte>;

std::uint64_t bits_of(Bytes item, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < item.size(); ++i) {
    bits = bits << 8U | std::to_integer<std::uint64_t>(item[big_endian ? i : item.size() - 1 - i]);
  }
  return bits;
}

double number_of(Bytes item, const NpyHeader& header) {
  const std::uint64_t bits = bits_of(item, header.big_endian);
  if (header.kind == 'i') {
    const std::uint64_t sign = std::uint64_t{1} << (8 * item.size() - 1);
    return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
  }
  if (header.kind != 'f') return static_cast<double>(bits);
  if (item.size() == 2) return from_float16(bits);
  return item.size() == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                          : std::bit_cast<double>(bits);
}

/// Bytes or UTF-32, padded with zeros.
std::string text_of(Bytes item, const NpyHeader& header) {
  std::string text;
  if (header.kind == 'S') {
    text.assign(reinterpret_cast<const char*>(item.data()), item.size());
  } else {
    for (std::size_t at = 0; at < item.size(); at += 4) {
      const auto code =
          static_cast<utf8proc_int32_t>(bits_of(item.subspan(at, 4), header.big_endian));
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto count =
          utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xFFFD, bytes.data());
      text.append(bytes.begin(), bytes.begin() + count);
    }
  }
  text.erase(text.find_last_not_of('\0') + 1);
  if (!is_utf8(text)) fail("the NumPy string {} is not UTF-8. Save it as str.", in_quotes(text));
  return text;
}

/// Each item as decode(item, header) gives it, in C order.
template <class T, class Decode>
std::vector<T> decode_all(Bytes data, const NpyHeader& header, Decode decode) {
  const Shape& shape = header.shape;
  std::vector<T> values(element_count(shape));
  if (values.empty()) return values;
  Shape strides(shape.size(), 1);  // In Fortran order.
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  Shape index(shape.size());
  Index item = 0;
  for (T& value : values) {
    value = static_cast<T>(decode(data.subspan(item * header.item_size, header.item_size), header));
    if (!header.fortran_order) {
      ++item;
      continue;
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      item += strides[axis];
      if (++index[axis] < shape[axis]) break;
      item -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return values;
}

template <class T>
Tensor numbers_as(Bytes data, const NpyHeader& header, std::shared_ptr<const void> owner) {
  const bool same_type = header.item_size == sizeof(T) && (sizeof(T) == 1 || header.kind == 'f');
  const bool in_order =
      !header.fortran_order && header.big_endian == (std::endian::native == std::endian::big);
  if (same_type && in_order && std::bit_cast<std::uintptr_t>(data.data()) % sizeof(T) == 0) {
    return {header.shape, element_type_of<T>, data, std::move(owner)};
  }
  return {header.shape, decode_all<T>(data, header, number_of)};
}

}  // namespace

NpyArray parse_npy(Bytes bytes, std::shared_ptr<const void> owner, const std::string& name) {
  const NpyHeader header =
      parse_npy_header({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, name);
  const Index size = element_count(header.shape) * header.item_size;
  return decode_npy(bytes.subspan(header.data_offset, size), header, std::move(owner));
}

NpyArray decode_npy(Bytes data, const NpyHeader& header, std::shared_ptr<const void> owner) {
  const Index size = header.item_size;
  NpyArray array{.kind = header.kind == 'f' ? NpyArray::Kind::reals : NpyArray::Kind::integers,
                 .shape = header.shape};
  if (header.kind == 'S' || header.kind == 'U') {
    array.kind = NpyArray::Kind::text;
    array.text = decode_all<std::string>(data, header, text_of);
  } else if (size == 1 && header.kind != 'i') {
    array.numbers = numbers_as<std::uint8_t>(data, header, std::move(owner));
  } else if (size <= 2 || (size == 4 && header.kind == 'f')) {
    array.numbers = numbers_as<float>(data, header, std::move(owner));
  } else {
    array.numbers = numbers_as<double>(data, header, std::move(owner));
  }
  return array;
}

}  // namespace dubito
