#include "app/examples.h"

#include <algorithm>
#include <cmath>

#include "app/array_examples.h"
#include "app/describe.h"
#include "app/holdout_split.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/hash.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"
#include "data/csv.h"
#include "posterior/encoding_names.h"
#include "posterior/encoding_rows.h"

namespace dubito {
namespace {

void stream_table(const DataSource& source, Encoding encoding, const ChunkOptions& options,
                  const Console& console, const UseChunk& use) {
  constexpr Index most_cells = Index{1} << 21;
  encoding.missing.insert(encoding.missing.end(), source.missing.begin(), source.missing.end());
  TableReader reader(source.path);
  RowEncoder encoder(encoding, options.type);
  const Index width = std::max(reader.columns(), encoding.input_shape().front());
  const Index most_rows = std::clamp<Index>(most_cells / width, 1, options.most_rows);
  Index skipped = 0;
  for (bool more = true; more;) {
    const Table table = reader.read(most_rows);
    more = table.rows() == most_rows;
    const std::vector<Index> rows =
        options.with_targets ? rows_with_target(encoding, table) : every_row(table.rows());
    skipped += table.rows() - std::ssize(rows);
    auto [features, outside_training] = encoder.encode(table, rows);
    Examples chunk{.inputs = std::move(features), .outside_training = std::move(outside_training)};
    if (options.with_targets) chunk.targets = read_targets(encoding, table, rows);
    if (!rows.empty()) use(chunk);
    console.throw_if_interrupted();
  }
  warn_of_skipped_rows(skipped, encoding, console);
  if (const std::string warning = encoder.warning(); !warning.empty()) console.warn(warning);
}

void stream_images(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use) {
  const std::string name = printable(source.path.string());
  Images images = read_images(source.path, source.part.value_or(Part::test));
  if (options.with_targets && !encoding.classifies()) {
    fail("the model is a regression, but the labels in {} are classes.", name);
  }
  if (options.with_targets && images.labels.empty()) {
    fail("{} has no file of labels for these images, so there is nothing to score against.", name);
  }
  const Examples all = to_examples(
      std::move(images), options.with_targets ? encoding.classes : std::vector<std::string>());
  check_images(all.inputs, name, encoding, console);
  for (Index first = 0; first < all.rows(); first += options.most_rows) {
    console.throw_if_interrupted();
    use(all.slice(first, std::min(options.most_rows, all.rows() - first)));
  }
}

template <class T>
Scaling mean_and_spread(std::span<const T> pixels) {
  if (pixels.empty()) return {};
  const double origin = pixels.front();  // Keeps the squares small, and those of a constant 0.
  double sum = 0;
  double squares = 0;
  for (const T pixel : pixels) {
    sum += pixel - origin;
    squares += (pixel - origin) * (pixel - origin);
  }
  const double mean = sum / static_cast<double>(pixels.size());
  const double variance = squares / static_cast<double>(pixels.size()) - mean * mean;
  return {.centre = origin + mean, .scale = variance > 0 ? std::sqrt(variance) : 1};
}

}  // namespace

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

Scaling pixel_scaling_of(const Tensor& images) {
  if (images.type() == ElementType::uint8) return mean_and_spread(images.values<std::uint8_t>());
  return images.type() == ElementType::float32 ? mean_and_spread(images.values<float>())
                                               : mean_and_spread(images.values<double>());
}

void check_images(const Tensor& images, const std::string& source, const Encoding& encoding,
                  const Console& console) {
  const Shape shape = without_first_axis(images.shape());
  if (shape != encoding.image_shape) {
    fail("{} holds images of {}, but the model takes {}.", source, describe_image(shape),
         describe_image(encoding.image_shape));
  }
  constexpr Index enough_rows = 1000;
  constexpr double suspect_ratio = 20;
  const double found =
      pixel_scaling_of(images.rows(0, std::min(images.shape()[0], enough_rows))).scale;
  const double fitted = encoding.pixel_scaling.scale;
  if (images.size() == 0 || std::max(found / fitted, fitted / found) < suspect_ratio) return;
  console.warn(fmt::format(
      "the pixels of {} have a standard deviation of {:.3g}, but those in training had {:.3g}. "
      "Put them on one scale, such as 0 to 255.",
      source, found, fitted));
}

Examples to_examples(Images images, const std::vector<std::string>& classes) {
  Examples examples;
  const NameIndex index(classes);
  for (std::size_t row = 0; !classes.empty() && row < images.labels.size(); ++row) {
    const std::string name = images.label_name(images.labels[row]);
    const std::optional<Index> found = index.find(name);
    if (!found) {
      fail("image {} has the class {}, which was not seen in training. The model knows {}.",
           row + 1, in_quotes(name), quoted_list(classes));
    }
    examples.targets.push_back(static_cast<double>(*found));
  }
  const Shape shape = concatenated({images.rows()}, images.shape);
  examples.inputs = Tensor(shape, std::move(images.pixels));
  return examples;
}

void for_each_chunk(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                    const Console& console, const UseChunk& use) {
  const Format format = format_of(source);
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
