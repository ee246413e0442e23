#include "app/datasets/image_examples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "app/datasets/picture_examples.h"
#include "app/describe.h"
#include "app/networks/network.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/names.h"

namespace dubito {
namespace {

template <class T>
Scaling mean_and_spread(std::span<const T> pixels) {
  if (pixels.empty()) return {};
  using Sum = std::conditional_t<std::is_integral_v<T>, Index, double>;
  const Sum origin = pixels.front();  // Keeps the squares small, and those of a constant 0.
  Sum sum = 0;
  Sum squares = 0;
  for (const T pixel : pixels) {
    sum += pixel - origin;
    squares += (pixel - origin) * (pixel - origin);
  }
  const double mean = sum / static_cast<double>(pixels.size());
  const double variance = squares / static_cast<double>(pixels.size()) - mean * mean;
  return {.centre = origin + mean, .scale = variance > 0 ? std::sqrt(variance) : 1};
}

LabelledImages read_packed(const DataSource& source, Part usual, bool with_labels) {
  Images images = read_images(source.path, source.part.value_or(usual));
  if (with_labels && images.labels.empty()) {
    fail("{} has no file of labels for these images.", printable(source.path.string()));
  }
  const Shape shape = concatenated({images.rows()}, images.shape);
  LabelledImages read{.pixels = Tensor(shape, std::move(images.pixels))};
  std::array<Index, 256> positions{};
  for (const std::uint8_t label : std::set(images.labels.begin(), images.labels.end())) {
    positions[label] = std::ssize(read.classes);
    read.classes.push_back(images.label_name(label));
  }
  for (const std::uint8_t label : images.labels) read.labels.push_back(positions[label]);
  return read;
}

/// Each row's position among a model's `classes`.
std::vector<double> class_numbers(const LabelledImages& images, std::span<const Index> rows,
                                  const std::vector<std::string>& classes) {
  const NameIndex index(classes);
  std::vector<double> numbers;
  for (const Index row : rows) {
    const std::string& name = images.classes[images.labels[row]];
    const std::optional<Index> found = index.find(name);
    if (!found) {
      fail("image {} has the class {}, which was not seen in training. The model knows {}.",
           row + 1, in_quotes(name), quoted_list(classes));
    }
    numbers.push_back(static_cast<double>(*found));
  }
  return numbers;
}

TrainingSet encode_images(const LabelledImages& images, const HoldoutSplit& split,
                          const FitCommand& command, const Console& console) {
  TrainingSet set{.encoding = {.kind = Encoding::Kind::images,
                               .image_shape = without_first_axis(images.pixels.shape()),
                               .targets = {{"label"}},
                               .classes = images.classes},
                  .training = {view_or_pick_rows(images.pixels, split.training)},
                  .held_out = {view_or_pick_rows(images.pixels, split.held_out)}};
  Encoding& encoding = set.encoding;
  encoding.crop = images.crop;
  encoding.pixel_scaling = pixel_scaling_of(set.training.inputs);
  suit_network(encoding, command);
  set.training.targets = class_numbers(images, split.training, encoding.classes);
  set.held_out.targets = class_numbers(images, split.held_out, encoding.classes);

  console.remark(fmt::format("Read {} of {} from {}.", counted(std::ssize(images.labels), "image"),
                             describe_image(encoding.image_shape),
                             printable(command.data.path.string())));
  if (!images.remark.empty()) console.remark("  " + images.remark);
  console.remark(fmt::format("Task: {}.", describe_task(encoding)));
  for (const std::string& warning : images.warnings) console.warn(warning);
  return set;
}

/// Whether all are whole numbers from 0 to 255.
bool holds_bytes(const Tensor& pixels) {
  for (Index i = 0, size = pixels.size(); i < size; ++i) {
    if (pixels[i] != std::clamp(std::floor(pixels[i]), 0.0, 255.0)) return false;
  }
  return true;
}

/// Whether all are from 0 to 1, and some lie between.
bool holds_fractions(const Tensor& pixels) {
  for (Index i = 0, size = pixels.size(); i < size; ++i) {
    if (pixels[i] < 0 || pixels[i] > 1) return false;
  }
  return !holds_bytes(pixels);
}

}  // namespace

Scaling pixel_scaling_of(const Tensor& images) {
  if (images.type() == ElementType::uint8) return mean_and_spread(images.values<std::uint8_t>());
  return images.type() == ElementType::float32 ? mean_and_spread(images.values<float>())
                                               : mean_and_spread(images.values<double>());
}

Tensor checked_images(const Tensor& images, const std::string& source, const Encoding& encoding,
                      const Console& console) {
  const Shape shape = without_first_axis(images.shape());
  if (shape != encoding.image_shape) {
    fail("{} holds images of {}, but the model takes {}.", source, describe_image(shape),
         describe_image(encoding.image_shape));
  }
  constexpr Index enough_rows = 1000;
  constexpr double suspect_ratio = 20;
  const Tensor sample = images.rows(0, std::min(images.shape()[0], enough_rows));
  const double found = pixel_scaling_of(sample).scale;
  const double fitted = encoding.pixel_scaling.scale;
  if (images.size() == 0 || std::max(found / fitted, fitted / found) < suspect_ratio) return images;

  // Only the two usual scales are mended, since a dark picture is as faint as a scaled one.
  const bool was_fitted_on_bytes = fitted > 1;
  // Numbers from 0 to 1 of mean m have a variance of at most m (1 - m).
  const double mean = encoding.pixel_scaling.centre;
  const bool was_fitted_on_fractions = fitted * fitted <= 1.001 * mean * (1 - mean);
  if (was_fitted_on_bytes ? holds_fractions(sample)
                          : was_fitted_on_fractions && holds_bytes(sample)) {
    console.warn(
        fmt::format("the pixels of {} run to {}, so they are scaled to run to {}, as in training.",
                    source, was_fitted_on_bytes ? 1 : 255, was_fitted_on_bytes ? 255 : 1));
    std::vector<float> pixels(images.size());
    const double factor = was_fitted_on_bytes ? 255 : 1.0 / 255;
    for (Index i = 0; i < std::ssize(pixels); ++i)
      pixels[i] = static_cast<float>(factor * images[i]);
    return {images.shape(), std::move(pixels)};
  }
  console.warn(fmt::format(
      "the pixels of {} have a standard deviation of {:.3g}, but those in training had {:.3g}. "
      "Put them on one scale, such as 0 to 255.",
      source, found, fitted));
  return images;
}

void stream_images(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use) {
  const std::string name = printable(source.path.string());
  if (options.with_targets && !encoding.classifies()) {
    fail("the model is a regression, but the labels in {} are classes.", name);
  }
  if (options.with_targets && encoding.has_many_classes())
    fail("the model gives an image many classes, but {} gives it one. Use an .npz file.", name);
  if (is_pictures(source)) return stream_pictures(source, encoding, options, console, use);
  const LabelledImages images = read_packed(source, Part::test, options.with_targets);
  Examples all{images.pixels};
  if (options.with_targets) {
    all.targets = class_numbers(images, every_row(all.rows()), encoding.classes);
  }
  all.inputs = checked_images(all.inputs, name, encoding, console);
  for (Index first = 0; first < all.rows(); first += options.most_rows) {
    console.throw_if_interrupted();
    use(all.slice(first, std::min(options.most_rows, all.rows() - first)));
  }
}

Dataset read_image_set(const FitCommand& command) {
  const std::string name = printable(command.data.path.string());
  if (!command.targets.empty() || command.task == Task::regression) {
    fail(
        "{} is for tables, but {} is a folder of images, whose labels are classes. A table must be "
        "one file.",
        command.targets.empty() ? "--task regression" : "--target", name);
  }
  const bool pictures = is_pictures(command.data);
  if (!pictures && !command.image_size.empty() && !imports_network(command)) {
    fail("--image-size is for PNG and JPEG files, but {} holds IDX or CIFAR-10 files.", name);
  }
  const auto images = std::make_shared<const LabelledImages>(
      pictures ? read_labelled_pictures(command)
               : read_packed(command.data, Part::train, /*with_labels=*/true));
  if (images->classes.size() < 2) {
    fail("{}: every image has the label {}, so there is nothing to learn.", name,
         in_quotes(images->classes.front()));
  }
  const Index rows = std::ssize(images->labels);
  return {rows, every_row(rows), [=](const HoldoutSplit& split, const Console& console) {
            return encode_images(*images, split, command, console);
          }};
}

}  // namespace dubito
