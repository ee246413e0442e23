#include "app/training_set.h"

#include <algorithm>
#include <set>

#include "app/array_training_set.h"
#include "app/describe.h"
#include "app/holdout_split.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "data/csv.h"
#include "posterior/encoding_learn.h"
#include "posterior/encoding_rows.h"

namespace dubito {
namespace {

std::string_view why_inferred(const Encoding& encoding) {
  if (!encoding.classifies()) return "more than two different numbers";
  return encoding.classes.size() == 2 ? "two values" : "text";
}

TrainingSet read_table_set(const FitCommand& command, const Console& console) {
  const Table table = read_table(command.data.path);
  const Encoding target = learn_target(
      table, {.columns = command.targets, .task = command.task, .missing = command.data.missing});
  const std::vector<Index> rows = rows_with_target(target, table);
  const auto [training_rows, held_rows] = split_for_holdout(rows, command);
  console.throw_if_interrupted();

  const auto [encoding, left_out, warnings] = learn_columns(target, table, training_rows);
  const bool wide = command.precision == Precision::float64;
  RowEncoder encoder(encoding, wide ? ElementType::float64 : ElementType::float32);
  TrainingSet set{.encoding = encoding};
  set.training = {encoder.encode(table, training_rows).features,
                  read_targets(encoding, table, training_rows)};
  set.held_out = {encoder.encode(table, held_rows).features,
                  read_targets(encoding, table, held_rows)};

  console.remark(fmt::format("Read {} from {}, with these inputs:\n{}Task: {}.",
                             counted(table.rows(), "row"), table.source,
                             describe_columns(encoding, left_out), describe_task(encoding)));
  if (!command.task && encoding.targets.size() == 1) {
    console.remark(fmt::format("  Inferred because the target holds {}; --task overrides this.",
                               why_inferred(encoding)));
  }
  warn_of_skipped_rows(table.rows() - std::ssize(rows), encoding, console);
  for (const std::string& warning : warnings) console.warn(warning);
  return set;
}

/// Moves the images of `rows`, which are in order, to the front, in place.
void move_to_front(Images& images, const std::vector<Index>& rows) {
  const Index size = element_count(images.shape);
  const auto image = [&](Index row) { return images.pixels.begin() + row * size; };
  for (Index place = 0; place < std::ssize(rows); ++place) {
    const Index row = rows[place];
    if (row == place) continue;
    std::swap_ranges(image(row), image(row + 1), image(place));
    std::swap(images.labels[row], images.labels[place]);
  }
}

TrainingSet read_image_set(const FitCommand& command, const Console& console) {
  const std::string name = printable(command.data.path.string());
  if (!command.targets.empty() || command.task == Task::regression) {
    fail("{} is for tables, but {} is a folder of images, whose labels are classes.",
         command.targets.empty() ? "--task regression" : "--target", name);
  }
  Images images = read_images(command.data.path, command.data.part.value_or(Part::train));
  if (images.labels.empty()) fail("{} has no file of labels for these images.", name);

  TrainingSet set{.encoding = {.kind = Encoding::Kind::images,
                               .image_shape = images.shape,
                               .targets = {{"label"}}}};
  for (const std::uint8_t label : std::set(images.labels.begin(), images.labels.end())) {
    set.encoding.classes.push_back(images.label_name(label));
  }
  if (set.encoding.classes.size() < 2) {
    fail("{}: every image has the label {}, so there is nothing to learn.", name,
         in_quotes(set.encoding.classes.front()));
  }

  const std::vector<Index> training = split_for_holdout(every_row(images.rows()), command).training;
  move_to_front(images, training);
  const Index kept = std::ssize(training);
  const Examples all = to_examples(std::move(images), set.encoding.classes);
  set.training = all.slice(0, kept);
  set.held_out = all.slice(kept, all.rows() - kept);
  set.encoding.pixel_scaling = pixel_scaling_of(set.training.inputs);

  console.remark(fmt::format("Read {} of {} from {}.\nTask: {}.", counted(all.rows(), "image"),
                             describe_image(set.encoding.image_shape), name,
                             describe_task(set.encoding)));
  return set;
}

}  // namespace

TrainingSet read_training_set(const FitCommand& command, const Console& console) {
  if (command.holdout && !(*command.holdout > 0 && *command.holdout < 1)) {
    fail("--holdout is {}, but must be a fraction between 0 and 1, such as 0.1.", *command.holdout);
  }
  const Format format = format_of(command.data);
  if (format == Format::arrays) return read_array_set(command, console);
  return format == Format::folder ? read_image_set(command, console)
                                  : read_table_set(command, console);
}

Data training_data(const TrainingSet& set) {
  const Encoding& encoding = set.encoding;
  std::vector<double> targets = set.training.targets;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto [centre, scale] = encoding.targets[i % encoding.targets.size()].scaling;
    targets[i] = (targets[i] - centre) / scale;
  }
  Data data = set.training.graph_inputs(encoding);
  data[Encoding::target_site] =
      Tensor(concatenated({set.training.rows()}, encoding.target_shape()), std::move(targets));
  return data;
}

}  // namespace dubito
