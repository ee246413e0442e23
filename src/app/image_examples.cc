#include "app/image_examples.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "app/describe.h"
#include "app/network.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/encoding_names.h"

namespace dubito {
namespace {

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

}  // namespace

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

Dataset read_image_set(const FitCommand& command) {
  const std::string name = printable(command.data.path.string());
  if (!command.targets.empty() || command.task == Task::regression) {
    fail("{} is for tables, but {} is a folder of images, whose labels are classes.",
         command.targets.empty() ? "--task regression" : "--target", name);
  }
  Images images = read_images(command.data.path, command.data.part.value_or(Part::train));
  if (images.labels.empty()) fail("{} has no file of labels for these images.", name);

  Encoding encoding{
      .kind = Encoding::Kind::images, .image_shape = images.shape, .targets = {{"label"}}};
  for (const std::uint8_t label : std::set(images.labels.begin(), images.labels.end())) {
    encoding.classes.push_back(images.label_name(label));
  }
  if (encoding.classes.size() < 2) {
    fail("{}: every image has the label {}, so there is nothing to learn.", name,
         in_quotes(encoding.classes.front()));
  }

  const Examples all = to_examples(std::move(images), encoding.classes);
  return {all.rows(), every_row(all.rows()),
          [=](const HoldoutSplit& split, const Console& console) {
            TrainingSet set{encoding, all.pick(split.training), all.pick(split.held_out)};
            set.encoding.pixel_scaling = pixel_scaling_of(set.training.inputs);
            suit_network(set.encoding, command);
            console.remark(
                fmt::format("Read {} of {} from {}.\nTask: {}.", counted(all.rows(), "image"),
                            describe_image(encoding.image_shape), name, describe_task(encoding)));
            return set;
          }};
}

}  // namespace dubito
