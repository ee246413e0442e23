#include "app/datasets/examples.h"

#include <algorithm>

#include "app/datasets/array_examples.h"
#include "app/datasets/column_roles.h"
#include "app/datasets/image_examples.h"
#include "app/datasets/table_examples.h"
#include "app/describe.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/hash.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {
namespace {

/// As stream_arrays, with the weights that lie beside the arrays.
void stream_weighted_arrays(const DataSource& source, const Encoding& encoding,
                            const ChunkOptions& options, const Console& console,
                            const UseChunk& use) {
  const Table& beside = *source.annotations;
  Table y = source.arrays->y;
  for (std::size_t k = 0; k < std::min(y.columns.size(), encoding.targets.size()); ++k) {
    y.columns[k].rename(encoding.targets[k].name);
  }
  const std::vector<Index> rows = rows_with_target(encoding, y);
  const Index position = role_position(beside.names(), source.weight, "--weight", beside.source);
  const std::vector<double> weights =
      read_weights(beside, beside.columns[position], rows, MissingCells());
  auto next = rows.begin();
  stream_arrays(source, encoding, options, console, [&](Examples chunk) {
    std::vector<Index> counted_rows;
    for (Index row = 0; row < chunk.rows(); ++row) {
      if (chunk.weights.emplace_back(weights[*next++]) > 0) counted_rows.push_back(row);
    }
    if (!counted_rows.empty()) use(chunk.pick(counted_rows));
  });
}

}  // namespace

Examples Examples::slice(Index first, Index count) const {
  const auto part = [&]<class T>(const std::vector<T>& all) {
    const Index width = all.empty() ? 0 : std::ssize(all) / rows();
    return std::vector<T>(all.begin() + first * width, all.begin() + (first + count) * width);
  };
  return {inputs.rows(first, count),
          part(targets),
          part(outside_training),
          part(lengths),
          {},
          part(weights),
          part(censored),
          part(cells)};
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
  return {view_or_pick_rows(inputs, rows),
          part(targets),
          part(outside_training),
          part(lengths),
          {},
          part(weights),
          part(censored),
          part(cells)};
}

Tensor Examples::observed(const Encoding& encoding) const {
  return {concatenated({rows()}, encoding.target_shape()), targets};
}

std::uint64_t row_fingerprint(std::span<const std::byte> input, std::span<const double> targets) {
  return hash_bytes(std::as_bytes(targets), hash_bytes(input));
}

std::uint64_t Examples::fingerprint(Index row) const {
  const Index width = std::ssize(targets) / rows();
  return row_fingerprint(inputs.rows(row, 1).bytes(),
                         std::span(targets).subspan(row * width, width));
}

std::uint64_t Examples::fingerprint() const {
  std::uint64_t sum = 0;
  for (Index row = 0; row < rows(); ++row) sum += fingerprint(row);
  return sum;
}

FittedRows fitted_rows_of(const Examples& examples) {
  std::vector<std::uint64_t> fingerprints(examples.rows());
  for (Index row = 0; row < examples.rows(); ++row) fingerprints[row] = examples.fingerprint(row);
  return FittedRows::of(fingerprints);
}

std::vector<Index> unfitted_rows(const Examples& examples, const FittedRows& fitted) {
  std::vector<Index> rows;
  for (Index row = 0; row < examples.rows(); ++row) {
    if (!fitted.contains(examples.fingerprint(row))) rows.push_back(row);
  }
  return rows;
}

std::vector<double> Examples::column_cells(Index column) const {
  std::vector<double> own(rows());
  for (Index row = 0; row < rows(); ++row)
    own[row] = cells[row * (std::ssize(cells) / rows()) + column];
  return own;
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
  if (!source.weight.empty() && format != Format::table) {
    if (source.annotations) return stream_weighted_arrays(source, encoding, options, console, use);
    fail("--weight is for tables, but {} is not one.", printable(source.path.string()));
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
