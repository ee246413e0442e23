#include "app/datasets/array_examples.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "app/datasets/holdout_split.h"
#include "app/datasets/image_examples.h"
#include "app/datasets/position_labels.h"
#include "app/describe.h"
#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {
namespace {

[[noreturn]] void fail_on_shape(const Arrays& arrays, const std::string& wanted) {
  fail("{}: x has shape {}{}, but the model takes {}.", arrays.source, to_string(arrays.x.shape()),
       arrays.lengths ? " and a length for each row" : "", wanted);
}

void check_features(const Arrays& arrays, const Encoding& encoding) {
  if (!are_features(encoding.columns)) {
    fail("the model finds its columns by name, so it needs a table, but {} is an .npz file.",
         arrays.source);
  }
  const bool has_time = encoding.kind == Encoding::Kind::sequences;
  const Shape& shape = arrays.x.shape();
  if (shape.size() != (has_time ? 3 : 2) || shape.back() != std::ssize(encoding.columns)) {
    fail_on_shape(arrays,
                  fmt::format("[rows, {}{}]", has_time ? "time, " : "", encoding.columns.size()));
  }
  const FeatureArray array = features_in(arrays);
  for (Index row = 0; has_time && row < arrays.rows(); ++row) {
    if (array.length(row) <= encoding.steps) continue;
    fail("{}: row {} has {}, but the model takes at most {}. {}, or fit on an x padded that far.",
         arrays.source, row, counted(array.length(row), "step"), encoding.steps,
         arrays.lengths ? "Crop it" : "Add the array \"length\" if some are padding");
  }
}

bool has_targets(const Arrays& arrays) { return !arrays.y.columns.empty() || arrays.y_numbers; }

}  // namespace

Tensor images_in(const Arrays& arrays) {
  const Tensor& x = arrays.x;
  for (Index i = 0, size = x.type() == ElementType::uint8 ? 0 : x.size(); i < size; ++i) {
    if (std::abs(x[i]) <= std::numeric_limits<float>::max()) continue;
    fail("{}: x[{}] holds {}, but an image's pixels must be finite.{}", arrays.source,
         i / (size / arrays.rows()), x[i],
         x.shape().size() == 3 ? " Padded sequences need the array \"length\"." : "");
  }
  Shape shape = x.shape();
  shape.resize(4, 1);
  return {shape, x.type(), x.bytes(), std::make_shared<const Tensor>(x)};
}

FeatureArray features_in(const Arrays& arrays) {
  FeatureArray array{.source = arrays.source, .x = arrays.x};
  if (arrays.lengths) array.lengths = *arrays.lengths;
  return array;
}

ArrayEncoder::ArrayEncoder(const Arrays& arrays, const Encoding& encoding, ElementType type,
                           bool keeps_cells)
    : arrays_(arrays), encoding_(encoding), type_(type), encoder_(encoding, type, keeps_cells) {
  if (encoding.kind == Encoding::Kind::arrays) return;
  if (!arrays.named.empty()) fail("{} has named arrays, but the model takes one.", arrays.source);
  if (encoding.kind != Encoding::Kind::images) {
    check_features(arrays, encoding);
    return;
  }
  Shape shape = without_first_axis(arrays.x.shape());
  if (shape.size() == 2) shape.push_back(1);
  if (shape != encoding.image_shape || arrays.lengths) {
    fail_on_shape(arrays, fmt::format("images of {}", describe_image(encoding.image_shape)));
  }
  images_ = images_in(arrays);
}

Examples ArrayEncoder::encode(std::span<const Index> rows) {
  Examples examples = encode_inputs(rows);
  if (!has_targets(arrays_)) return examples;
  examples.targets = encoding_.has_positions()
                         ? position_targets(arrays_, encoding_, rows, examples)
                         : read_targets(encoding_, arrays_.y, rows);
  return examples;
}

Examples ArrayEncoder::encode_inputs(std::span<const Index> rows) {
  Examples examples;
  if (const std::vector<NamedInput>& inputs = encoding_.inputs; !inputs.empty()) {
    const bool is_only = inputs.size() == 1 && arrays_.named.empty();
    examples.inputs =
        packed_rows(inputs, is_only ? Data{{inputs[0].name, arrays_.x}} : arrays_.named, rows,
                    type_, arrays_.source);
    return examples;
  }
  if (encoding_.kind == Encoding::Kind::images) {
    examples.inputs = view_or_pick_rows(images_, rows);
    return examples;
  }
  const FeatureArray array = features_in(arrays_);
  EncodedRows encoded = encoder_.encode(array, rows);
  examples.inputs = std::move(encoded.features);
  examples.outside_training = std::move(encoded.outside_training);
  examples.cells = std::move(encoded.cells);
  if (array.has_time()) {
    for (const Index row : rows) examples.lengths.push_back(static_cast<double>(array.length(row)));
  }
  return examples;
}

void ArrayEncoder::check_pixels(const Console& console) {
  if (encoding_.kind != Encoding::Kind::images) return;
  images_ = checked_images(images_, arrays_.source, encoding_, console);
}

void ArrayEncoder::warn(const Console& console) const {
  if (const std::string warning = encoder_.warning(); !warning.empty()) console.warn(warning);
}

void stream_arrays(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use) {
  std::vector<std::string> names;
  names.reserve(encoding.inputs.size());
  for (const NamedInput& input : encoding.inputs) names.push_back(input.name);
  Arrays arrays =
      source.arrays ? *source.arrays : read_npz(source.path, options.with_targets, names);
  if (!options.with_targets) arrays.y_numbers.reset();
  if (!options.with_targets || (encoding.has_positions() && arrays.y_numbers)) arrays.y = {};
  const bool reads_columns = options.with_targets && !encoding.has_positions();
  for (const std::string& warning : arrays.warnings) console.warn(warning);
  ArrayEncoder encoder(arrays, encoding, options.type, options.with_cells);
  encoder.check_pixels(console);
  if (reads_columns && arrays.y.columns.size() != encoding.targets.size()) {
    fail("{}: y has {}, but the model predicts {}.", arrays.source,
         counted(std::ssize(arrays.y.columns), "target"), encoding.targets.size());
  }
  // The columns of y go by position, whatever the targets were called in training.
  for (std::size_t k = 0; k < arrays.y.columns.size(); ++k) {
    arrays.y.columns[k].rename(encoding.targets[k].name);
  }
  const std::vector<Index> rows =
      reads_columns ? rows_with_target(encoding, arrays.y) : every_row(arrays.rows());
  for (Index first = 0; first < std::ssize(rows); first += options.most_rows) {
    console.throw_if_interrupted();
    const Index count = std::min(options.most_rows, std::ssize(rows) - first);
    use(encoder.encode(std::span(rows).subspan(first, count)));
  }
  warn_of_skipped_rows(arrays.rows() - std::ssize(rows), encoding, console);
  encoder.warn(console);
}

}  // namespace dubito
