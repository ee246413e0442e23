#include "readers/arrays/npz.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "readers/arrays/npy.h"
#include "readers/zip.h"

namespace dubito {
namespace {

constexpr std::string_view extension = ".npy";

std::vector<std::string> array_names(const ZipArchive& archive) {
  std::vector<std::string> names;
  for (const std::string& member : archive.member_names()) {
    if (member.ends_with(extension))
      names.emplace_back(member, 0, member.size() - extension.size());
  }
  return names;
}

NpyArray read_array(const ZipArchive& archive, const std::string& name) {
  const std::vector<std::string> names = array_names(archive);
  if (std::ranges::find(names, name) == names.end()) {
    fail("{} has no array \"{}\"; it holds {}. Name them as in numpy.savez(file, x=..., y=...).",
         archive.name(), name, names.empty() ? "none" : quoted_list(names));
  }
  const auto bytes =
      std::make_shared<const std::vector<std::byte>>(archive.read(name + std::string(extension)));
  return parse_npy(*bytes, bytes, fmt::format("{}: {}", archive.name(), name));
}

Tensor checked_x(const NpyArray& x, const std::string& source) {
  if (x.kind == NpyArray::Kind::text) {
    fail("{}: x holds text, but must hold numbers. Categories can be given in a CSV table.",
         source);
  }
  if (x.shape.size() < 2 || x.shape.size() > 4 || element_count(without_first_axis(x.shape)) == 0) {
    fail(
        "{}: x has shape {}, but must be [rows, features], [rows, time, features], [rows, height, "
        "width] or [rows, height, width, channels].",
        source, to_string(x.shape));
  }
  return x.numbers;
}

std::vector<Index> checked_lengths(const NpyArray& length, const Arrays& arrays) {
  const Shape& shape = arrays.x.shape();
  if (shape.size() != 3) {
    fail("{}: length is for an x of [rows, time, features], but x has shape {}.", arrays.source,
         to_string(shape));
  }
  if (length.kind == NpyArray::Kind::text || length.shape != Shape{shape[0]}) {
    fail("{}: length has shape {}, but must be [{}]: a number for each row of x.", arrays.source,
         to_string(length.shape), shape[0]);
  }
  std::vector<Index> lengths;
  for (Index row = 0; row < shape[0]; ++row) {
    const double steps = length.numbers[row];
    if (!(steps >= 1 && steps <= static_cast<double>(shape[1]) && steps == std::floor(steps))) {
      fail("{}: length[{}] is {}, but must be a whole number from 1 to {}, the steps of x.",
           arrays.source, row, steps, shape[1]);
    }
    lengths.push_back(static_cast<Index>(steps));
  }
  return lengths;
}

/// Numbers are spelled so that they read back exactly.
Table as_table(const NpyArray& y, const Arrays& arrays) {
  const Index rows = arrays.rows();
  const Index count = y.shape.size() == 2 ? y.shape[1] : 1;
  if (y.shape.size() > 2 && y.shape[0] == rows && y.kind != NpyArray::Kind::text) return {};
  constexpr Index most_columns = 100'000;
  if (y.shape.empty() || y.shape.size() > 2 || y.shape[0] != rows || count < 1 ||
      count > most_columns) {
    fail(
        "{0}: y has shape {1}, but must be [{2}], [{2}, targets] or [{2}, height, width], as x has "
        "{3}.",
        arrays.source, to_string(y.shape), rows, counted(rows, "row"));
  }
  Table table{.source = arrays.source, .lines = std::vector<Index>(rows), .line_word = "row"};
  std::iota(table.lines.begin(), table.lines.end(), 0);
  for (Index k = 0; k < count; ++k) {
    Column& column = table.columns.emplace_back(count == 1 ? "y" : fmt::format("y{}", k));
    for (Index row = 0; row < rows; ++row) {
      if (y.kind == NpyArray::Kind::text) {
        column.push_back(trimmed(y.text[row * count + k]));
        continue;
      }
      const double number = y.numbers[row * count + k];
      if (std::abs(number) > 1e100) {
        fail("{}: {} is infinite or too large. NaN marks a missing target.",
             table.place(column, row), number);
      }
      column.push_back(std::isnan(number) ? "" : fmt::format("{}", number));
    }
  }
  return table;
}

void take_targets(const NpyArray& y, Arrays& arrays) {
  arrays.y = as_table(y, arrays);
  arrays.y_has_integer_type = y.kind == NpyArray::Kind::integers;
  if (y.shape.size() > 1 && y.kind != NpyArray::Kind::text) arrays.y_numbers = y.numbers;
}

Arrays read_named(const ZipArchive& archive, const std::vector<std::string>& wanted) {
  const std::vector<std::string> names = array_names(archive);
  Data named;
  for (const std::string& name : wanted) {
    const bool is_there = std::ranges::count(names, name) > 0;
    if (!is_there && (wanted.size() > 1 || std::ranges::count(names, "x") == 0)) {
      fail(
          "{} has no array {}; it holds {}. The network needs an array for each of its inputs: {}.",
          archive.name(), in_quotes(name), names.empty() ? "none" : quoted_list(names),
          quoted_list(wanted));
    }
    const NpyArray array = read_array(archive, is_there ? name : "x");
    if (array.kind == NpyArray::Kind::text)
      fail("{}: {} holds text, but must hold numbers. Tokenise it first.", archive.name(),
           printable(name));
    named[name] = array.numbers;
  }
  return arrays_of(archive.name(), std::move(named));
}

Arrays read_plain(const ZipArchive& archive) {
  Arrays arrays{.source = archive.name(), .x = checked_x(read_array(archive, "x"), archive.name())};
  const std::vector<std::string> names = array_names(archive);
  if (std::ranges::find(names, "length") != names.end()) {
    arrays.lengths = checked_lengths(read_array(archive, "length"), arrays);
  } else if (arrays.x.shape().size() == 3) {
    // Under another name the lengths would go unread, and padding would count as data.
    const auto similar = std::ranges::find_if(names, [](const std::string& name) {
      return lower_case(name).find("len") != std::string::npos;
    });
    if (similar != names.end()) {
      arrays.warnings.push_back(
          fmt::format("{} is not read. Name it \"length\" if it holds the sequences' lengths.",
                      in_quotes(*similar)));
    }
  }
  return arrays;
}

}  // namespace

Arrays read_npz(const std::filesystem::path& path, bool with_y,
                const std::vector<std::string>& input_names) {
  const ZipArchive archive(path);
  Arrays arrays = input_names.empty() ? read_plain(archive) : read_named(archive, input_names);
  if (with_y) take_targets(read_array(archive, "y"), arrays);
  return arrays;
}

bool has_array(const std::filesystem::path& path, const std::string& name) {
  return std::ranges::count(array_names(ZipArchive(path)), name) > 0;
}

void set_targets(Arrays& arrays, const Tensor& y) {
  take_targets({.shape = y.shape(), .numbers = y}, arrays);
}

Arrays arrays_of(const std::string& source, Data named) {
  if (named.empty()) fail("{} has no arrays.", source);
  const auto& [first, x] = *named.begin();
  for (const auto& [name, array] : named) {
    if (array.shape().empty() || x.shape().empty() || array.shape()[0] != x.shape()[0]) {
      fail("{}: {} has shape {} and {} has {}, but each must start with the same rows.", source,
           printable(first), to_string(x.shape()), printable(name), to_string(array.shape()));
    }
  }
  return {.source = source, .x = x, .named = named};
}

Arrays arrays_of(const std::string& source, const Tensor& x, const std::optional<Tensor>& length) {
  Arrays arrays{.source = source, .x = checked_x({.shape = x.shape(), .numbers = x}, source)};
  if (length)
    arrays.lengths = checked_lengths({.shape = length->shape(), .numbers = *length}, arrays);
  return arrays;
}

}  // namespace dubito
