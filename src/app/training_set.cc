#include "app/training_set.h"

#include <memory>
#include <set>

#include "app/array_training_set.h"
#include "app/describe.h"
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

TrainingSet encode_table(const Table& table, const Encoding& target, const HoldoutSplit& split,
                         const FitCommand& command, const Console& console) {
  const auto& [training_rows, held_rows] = split;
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
  warn_of_skipped_rows(table.rows() - split.rows(), encoding, console);
  for (const std::string& warning : warnings) console.warn(warning);
  return set;
}

Dataset read_table_set(const FitCommand& command) {
  const auto table = std::make_shared<const Table>(read_table(command.data.path));
  const Encoding target = learn_target(
      *table, {.columns = command.targets, .task = command.task, .missing = command.data.missing});
  return {table->rows(), rows_with_target(target, *table),
          [=](const HoldoutSplit& split, const Console& console) {
            return encode_table(*table, target, split, command, console);
          }};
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
            console.remark(
                fmt::format("Read {} of {} from {}.\nTask: {}.", counted(all.rows(), "image"),
                            describe_image(encoding.image_shape), name, describe_task(encoding)));
            return set;
          }};
}

}  // namespace

Dataset read_dataset(const FitCommand& command) {
  const Format format = format_of(command.data);
  if (format == Format::arrays) return read_array_set(command);
  return format == Format::folder ? read_image_set(command) : read_table_set(command);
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
