#include "app/datasets/picture_examples.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "app/imported/opening.h"
#include "core/fail.h"
#include "core/text.h"
#include "encoding/names.h"
#include "readers/images/picture_folder.h"

namespace dubito {
namespace {

constexpr Index usual_longest_side = 64;

[[noreturn]] void fail_on_none(const PictureFolder& folder, const DataSource& source,
                               bool with_labels) {
  const std::string name = printable(source.path.string());
  const std::vector<std::string> warnings = folder.warnings();
  if (warnings.empty()) {
    fail(
        "{} is a folder, but holds no PNG or JPEG files, IDX files (train-images-idx3-ubyte) or "
        "CIFAR-10 binary files (data_batch_1.bin). Pass a folder that does, or a table.",
        name);
  }
  fail("{} has no picture to use{}. It {}", name,
       with_labels ? ", and needs a subfolder of them for each class" : "",
       fmt::join(warnings, "\nIt "));
}

PictureFolder open_folder(const DataSource& source, Part usual, bool with_labels) {
  const Part part = source.part.value_or(usual);
  const std::optional<std::filesystem::path> own = part_folder(source.path, part);
  const std::string name = printable(source.path.string());
  if (!own && part_folder(source.path, Part::train)) {
    fail("{} holds only a train part. Pass --part train to use that.", name);
  }
  if (!own && source.part) fail("--part is given, but {} has no subfolders train and test.", name);
  PictureFolder folder(own.value_or(source.path));
  if (with_labels) folder.keep_labelled();
  if (folder.files().empty()) fail_on_none(folder, source, with_labels);
  return folder;
}

std::vector<std::string> warnings_of(const PictureFolder& folder, const DataSource& source) {
  std::vector<std::string> warnings = folder.warnings();
  if (const std::vector<std::string> others = folders_beside_parts(source.path); !others.empty()) {
    warnings.push_back(fmt::format(
        "left out {} beside the training part of {}: {}. If that part is a class, rename it.",
        counted(std::ssize(others), "folder"), printable(source.path.string()),
        quoted_list(others, 5)));
  }
  return warnings;
}

/// Grey pictures are often saved in colour.
template <class T>
Tensor without_idle_colour(const Tensor& pixels) {
  const std::span values = pixels.values<T>();
  std::vector<T> grey;
  for (std::size_t i = 0; i < values.size(); i += 3) {
    if (values[i] != values[i + 1] || values[i] != values[i + 2]) return pixels;
    grey.push_back(values[i]);
  }
  Shape shape = pixels.shape();
  shape.back() = 1;
  return {shape, std::move(grey)};
}

std::string describe_resizing(std::span<const PictureFile* const> files, const Shape& shape) {
  const Index resized = std::ranges::count_if(files, [&](const PictureFile* file) {
    return file->header.height != shape[0] || file->header.width != shape[1];
  });
  if (resized == 0) return "";
  return fmt::format("Resized {} to {} x {}.", counted(resized, "picture"), shape[0], shape[1]);
}

}  // namespace

LabelledImages read_labelled_pictures(const FitCommand& command) {
  PictureFolder folder = open_folder(command.data, Part::train, /*with_labels=*/true);
  const std::optional<Shape> imposed = network_image_shape(command);
  Shape shape = imposed.value_or(usual_picture_shape(folder.files(), usual_longest_side));
  if (imposed && !command.image_size.empty() &&
      !std::equal(command.image_size.begin(), command.image_size.end(), shape.begin())) {
    fail("the network takes images of {} x {}. Remove --image-size.", shape[0], shape[1]);
  }
  std::ranges::copy(command.image_size, shape.begin());

  // Pictures that all have the network's size were cropped already.
  constexpr double usual_crop = 224.0 / 256;
  const bool are_photographs =
      imposed && is_photograph(shape) &&
      std::ranges::any_of(folder.files(), [&](const PictureFile& file) {
        return file.header.height != shape[0] || file.header.width != shape[1];
      });
  const double crop = command.import.crop.value_or(are_photographs ? usual_crop : 0);
  const auto [pixels, files] = folder.decode(folder.files(), shape, crop, command.options.threads);
  if (files.empty()) fail_on_none(folder, command.data, /*with_labels=*/true);
  LabelledImages images{.pixels = pixels,
                        .remark = describe_resizing(files, shape),
                        .warnings = warnings_of(folder, command.data),
                        .crop = crop};
  if (crop > 0)
    images.remark += fmt::format("{}Each is cropped to the middle {:g}% of its shorter side.",
                                 images.remark.empty() ? "" : " ", 100 * crop);
  if (!imposed && shape[2] == 3) {
    images.pixels = pixels.type() == ElementType::uint8 ? without_idle_colour<std::uint8_t>(pixels)
                                                        : without_idle_colour<float>(pixels);
  }
  if (!images.remark.empty() && !imposed && command.image_size.empty()) {
    images.remark += " --image-size chooses another size.";
  }
  if (folder.other_files() > 0) {
    images.remark += fmt::format("{}Ignored {}.", images.remark.empty() ? "" : " ",
                                 counted(folder.other_files(), "other file"));
  }
  for (const PictureFile* file : files) {
    if (images.classes.empty() || images.classes.back() != file->label) {
      images.classes.push_back(file->label);
    }
    images.labels.push_back(std::ssize(images.classes) - 1);
  }
  return images;
}

void stream_pictures(const DataSource& source, const Encoding& encoding,
                     const ChunkOptions& options, const Console& console, const UseChunk& use) {
  PictureFolder folder = open_folder(source, Part::test, options.with_targets);
  const NameIndex classes(encoding.classes);
  for (const PictureFile& file : folder.files()) {
    if (!options.with_targets || classes.find(file.label)) continue;
    fail("{} has the class {}, which was not seen in training. The model knows {}.",
         printable(file.path.string()), in_quotes(file.label), quoted_list(encoding.classes));
  }
  Index used = 0;
  for (std::span rest = folder.files(); !rest.empty();) {
    console.throw_if_interrupted();
    const auto some = rest.first(std::min<std::size_t>(options.most_rows, rest.size()));
    rest = rest.subspan(some.size());
    auto [pixels, files] =
        folder.decode(some, encoding.image_shape, encoding.crop, options.threads);
    Examples chunk{.inputs = std::move(pixels), .copied = {Column("file")}};
    for (const PictureFile* file : files) {
      chunk.copied[0].push_back(file->name);
      if (options.with_targets)
        chunk.targets.push_back(static_cast<double>(*classes.find(file->label)));
    }
    used += chunk.rows();
    if (chunk.rows() > 0) use(chunk);
  }
  if (used == 0) fail_on_none(folder, source, options.with_targets);
  for (const std::string& warning : warnings_of(folder, source)) console.warn(warning);
}

}  // namespace dubito
