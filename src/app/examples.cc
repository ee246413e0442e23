#include "app/examples.h"

#include <algorithm>
#include <numeric>

#include "app/describe.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "data/csv.h"
#include "posterior/encoding_names.h"
#include "posterior/encoding_rows.h"

namespace dubito {
namespace {

using Use = std::function<void(const Examples&)>;

std::vector<Index> every_row(const Table& table) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

void stream_table(const DataSource& source, Encoding encoding, const ChunkOptions& options,
                  const Console& console, const Use& use) {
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
        options.with_targets ? rows_with_target(encoding, table) : every_row(table);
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
                   const Console& console, const Use& use) {
  const std::string name = printable(source.path.string());
  Images images = read_images(source.path, source.part.value_or(Part::test));
  if (images.shape != encoding.image_shape) {
    fail("{} holds images of {}, but the model takes {}.", name, describe_image(images.shape),
         describe_image(encoding.image_shape));
  }
  if (options.with_targets && images.labels.empty()) {
    fail("{} has no file of labels for these images, so there is nothing to score against.", name);
  }
  const Examples all = to_examples(
      std::move(images), options.with_targets ? encoding.classes : std::vector<std::string>());
  for (Index first = 0; first < all.rows(); first += options.most_rows) {
    const Index count = std::min(options.most_rows, all.rows() - first);
    Examples chunk{.inputs = all.inputs.rows(first, count)};
    if (options.with_targets) {
      chunk.targets.assign(all.targets.begin() + first, all.targets.begin() + first + count);
    }
    console.throw_if_interrupted();
    use(chunk);
  }
}

}  // namespace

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
                    const Console& console, const Use& use) {
  const bool images = holds_images(source);
  if (images != (encoding.kind == Encoding::Kind::images)) {
    fail("the model was fitted on {}, but {} is {}a folder.",
         images ? "a table" : "a folder of images", printable(source.path.string()),
         images ? "" : "not ");
  }
  if (images) return stream_images(source, encoding, options, console, use);
  stream_table(source, encoding, options, console, use);
}

void warn_of_skipped_rows(Index skipped, const Encoding& encoding, const Console& console) {
  if (skipped == 0) return;
  console.warn(fmt::format("skipped {} in which {} is missing.", counted(skipped, "row"),
                           in_quotes(encoding.target)));
}

}  // namespace dubito
