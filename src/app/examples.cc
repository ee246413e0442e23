#include "app/examples.h"

#include <algorithm>

#include "app/array_examples.h"
#include "app/describe.h"
#include "app/image_examples.h"
#include "app/paths.h"
#include "app/table_examples.h"
#include "core/fail.h"
#include "core/hash.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {

Examples Examples::slice(Index first, Index count) const {
  const auto part = [&]<class T>(const std::vector<T>& all) {
    const Index width = all.empty() ? 0 : std::ssize(all) / rows();
    return std::vector<T>(all.begin() + first * width, all.begin() + (first + count) * width);
  };
  return {inputs.rows(first, count), part(targets), part(outside_training), part(lengths)};
}

Examples Examples::pick(std::span<const Index> rows) const {
  const auto part = [&]<class T>(const std::vector<T>& all) {
    const Index width = all.empty() ? 0 : std::ssize(all) / this->rows();
    std::vector<T> values;
    for (const Index row : rows) {
      values.insert(values.end(), all.begin() + row * width, all.begin() + (row + 1) * width);
    }
    return values;
  };
  return {view_or_pick_rows(inputs, rows), part(targets), part(outside_training), part(lengths)};
}

Tensor Examples::observed(const Encoding& encoding) const {
  return {concatenated({rows()}, encoding.target_shape()), targets};
}

std::uint64_t Examples::fingerprint() const {
  std::uint64_t sum = 0;
  for (Index row = 0; row < rows(); ++row) {
    const Index width = std::ssize(targets) / rows();
    const auto own = std::as_bytes(std::span(targets).subspan(row * width, width));
    sum += hash_bytes(own, hash_bytes(inputs.rows(row, 1).bytes()));
  }
  return sum;
}

Data Examples::graph_inputs(const Encoding& encoding) const {
  Data data{{encoding.input_name(), inputs}};
  if (encoding.kind == Encoding::Kind::sequences) {
    data[Encoding::length_input] = Tensor({rows()}, lengths);
  }
  return data;
}

void for_each_chunk(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                    const Console& console, const UseChunk& use) {
  const Format format = format_of(source);
  if (!options.copied.empty() && format != Format::table) {
    fail("--copy is for tables, but {} is not one.", printable(source.path.string()));
  }
  if (format == Format::arrays) return stream_arrays(source, encoding, options, console, use);
  const bool is_folder = format == Format::folder;
  if (encoding.kind != (is_folder ? Encoding::Kind::images : Encoding::Kind::table)) {
    fail("the model was fitted on {}, but {} is {}.", describe_kind(encoding.kind),
         printable(source.path.string()), is_folder ? "a folder of images" : "a table");
  }
  if (is_folder) return stream_images(source, encoding, options, console, use);
  stream_table(source, encoding, options, console, use);
}

void warn_of_skipped_rows(Index skipped, const Encoding& encoding, const Console& console) {
  if (skipped == 0) return;
  console.warn(fmt::format("skipped {} in which {}{} is missing.", counted(skipped, "row"),
                           encoding.targets.size() > 1 ? "one of " : "",
                           quoted_list(encoding.target_names())));
}

}  // namespace dubito
