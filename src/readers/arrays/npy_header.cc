// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (60, 3), }

#include "readers/arrays/npy_header.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {
namespace {

void require(bool holds, const std::string& name) {
  if (!holds) fail("{} has a damaged header. Save it again.", name);
}

/// Removes a whole number from the start of `text`.
std::optional<Index> take_number(std::string_view& text) {
  Index number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

/// The rest of the dictionary, from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key,
                          const std::string& name) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  require(colon != std::string_view::npos, name);
  return trimmed(dictionary.substr(colon + 1));
}

bool is_supported(char kind, Index size) {
  if (kind == 'S' || kind == 'U') return size >= 1 && size <= Index{1} << 24;
  if (kind == 'b') return size == 1;
  const bool is_integer = kind == 'i' || kind == 'u';
  return (is_integer && size == 1) ||
         ((is_integer || kind == 'f') && (size == 2 || size == 4 || size == 8));
}

void read_type(std::string_view value, NpyHeader& header, const std::string& name) {
  if (value.starts_with('[')) {
    fail("{} is a structured array. Stack its fields into a plain one.", name);
  }
  require(value.size() > 3 && (value[0] == '\'' || value[0] == '"'), name);
  const std::string_view type = value.substr(1, value.find(value[0], 1) - 1);
  std::string_view size = type.substr(std::min<std::size_t>(2, type.size()));
  header.big_endian = value[1] == '>';
  header.kind = value[2];
  header.item_size = take_number(size).value_or(0);
  if (header.kind == 'O') {
    fail(
        "{} holds Python objects, which only Python can read safely. Convert it with astype(float) "
        "or astype(str), and pad sequences to one length.",
        name);
  }
  if (!size.empty() || !is_supported(header.kind, header.item_size)) {
    fail("{} has the dtype {}, which is not read. Convert it with astype(float).", name,
         in_quotes(type));
  }
  if (header.kind == 'U') header.item_size *= 4;
}

Shape read_shape(std::string_view value, const std::string& name) {
  constexpr std::size_t most_axes = 64;
  require(value.starts_with('('), name);
  Shape shape;
  for (value = trimmed(value.substr(1)); !value.starts_with(')'); value = trimmed(value)) {
    const std::optional<Index> length = take_number(value);
    require(length.has_value() && shape.size() < most_axes, name);
    shape.push_back(length.value_or(0));
    if (value.starts_with('L')) value.remove_prefix(1);  // Python 2's long integers.
    value = trimmed(value);
    if (value.starts_with(',')) value.remove_prefix(1);
  }
  return shape;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view file, const std::string& name) {
  if (!file.starts_with("\x93NUMPY")) fail("{} is not in NumPy's .npy format.", name);
  require(file.size() >= 12, name);
  const auto byte = [&](Index at) { return Index{static_cast<unsigned char>(file[at])}; };
  const Index version = byte(6);
  if (version < 1 || version > 3) {
    fail("{} has .npy version {}, but only versions 1 to 3 are read.", name, version);
  }
  const Index start = version == 1 ? 10 : 12;
  Index length = 0;
  for (Index at = start - 1; at >= 8; --at) length = 256 * length + byte(at);
  require(start + length <= std::ssize(file), name);

  const std::string_view dictionary = file.substr(start, length);
  NpyHeader header{.data_offset = start + length};
  read_type(value_of(dictionary, "descr", name), header, name);
  header.shape = read_shape(value_of(dictionary, "shape", name), name);
  const std::string_view order = value_of(dictionary, "fortran_order", name);
  header.fortran_order = order.starts_with("True");
  require(header.fortran_order || order.starts_with("False"), name);

  const Index present = (std::ssize(file) - header.data_offset) / header.item_size;
  if (present < element_count(header.shape)) {
    fail("{} is cut short: it has the shape {}, but holds {}.", name, to_string(header.shape),
         counted(present, "value"));
  }
  const Index end = header.data_offset + element_count(header.shape) * header.item_size;
  if (file.substr(end).starts_with("\x93NUMPY")) {
    fail("{} holds several arrays, one after another. Join them, and save them as one.", name);
  }
  return header;
}

}  // namespace dubito
