#include "app/training_set.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "app/describe.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/key.h"
#include "core/shape.h"
#include "core/text.h"
#include "data/csv.h"
#include "posterior/encoding_learn.h"
#include "posterior/encoding_rows.h"

namespace dubito {
namespace {

/// Marks the rows to set aside. The choice depends only on the seed, the fraction and `rows`.
std::vector<bool> choose_holdout(Index rows, const FitCommand& command) {
  std::vector<bool> is_held(rows);
  if (!command.holdout) return is_held;
  const Index count = std::llround(*command.holdout * static_cast<double>(rows));
  if (count < 1 || rows - count < 2) {
    fail("--holdout {} sets aside {} of {}, but must take at least 1 and leave at least 2.",
         *command.holdout, count, counted(rows, "row"));
  }
  const Key key = Key(command.seed).with("holdout");
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::nth_element(order.begin(), order.begin() + count, order.end(),
                   [&](Index a, Index b) { return key.with(a).bits() < key.with(b).bits(); });
  for (const Index row : std::span(order).first(count)) is_held[row] = true;
  return is_held;
}

std::string_view why_inferred(const Encoding& encoding) {
  if (!encoding.classifies()) return "more than two different numbers";
  return encoding.classes.size() == 2 ? "two values" : "text";
}

TrainingSet read_table_set(const FitCommand& command, const Console& console) {
  const Table table = read_table(command.data.path);
  const Encoding target = learn_target(
      table, {.column = command.target, .task = command.task, .missing = command.data.missing});
  const std::vector<Index> rows = rows_with_target(target, table);
  const std::vector<bool> is_held = choose_holdout(std::ssize(rows), command);
  std::vector<Index> training_rows;
  std::vector<Index> held_rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (is_held[i] ? held_rows : training_rows).push_back(rows[i]);
  }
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
  if (!command.task) {
    console.remark(fmt::format("  Inferred because the target holds {}; --task overrides this.",
                               why_inferred(encoding)));
  }
  warn_of_skipped_rows(table.rows() - std::ssize(rows), encoding, console);
  for (const std::string& warning : warnings) console.warn(warning);
  return set;
}

/// Moves the held-out images behind the others, in place, and returns how many the others are.
Index move_held_to_end(Images& images, const std::vector<bool>& is_held) {
  const Index size = element_count(images.shape);
  const auto image = [&](Index row) { return images.pixels.begin() + row * size; };
  Index kept = 0;
  for (Index row = 0; row < std::ssize(is_held); ++row) {
    if (is_held[row]) continue;
    if (kept != row) {
      std::swap_ranges(image(row), image(row + 1), image(kept));
      std::swap(images.labels[row], images.labels[kept]);
    }
    ++kept;
  }
  return kept;
}

Scaling scaling_of(std::span<const std::uint8_t> pixels) {
  std::uint64_t sum = 0;
  std::uint64_t squares = 0;
  for (const std::uint64_t pixel : pixels) {
    sum += pixel;
    squares += pixel * pixel;
  }
  const auto count = static_cast<double>(pixels.size());
  const double mean = static_cast<double>(sum) / count;
  const double variance = static_cast<double>(squares) / count - mean * mean;
  return {.centre = mean, .scale = variance > 0 ? std::sqrt(variance) : 1};
}

TrainingSet read_image_set(const FitCommand& command, const Console& console) {
  const std::string name = printable(command.data.path.string());
  if (!command.target.empty() || command.task == Task::regression) {
    fail("{} is for tables, but {} is a folder of images, whose labels are classes.",
         command.target.empty() ? "--task regression" : "--target", name);
  }
  Images images = read_images(command.data.path, command.data.part.value_or(Part::train));
  if (images.labels.empty()) fail("{} has no file of labels for these images.", name);

  TrainingSet set{
      .encoding = {.kind = Encoding::Kind::images, .image_shape = images.shape, .target = "label"}};
  for (const std::uint8_t label : std::set(images.labels.begin(), images.labels.end())) {
    set.encoding.classes.push_back(images.label_name(label));
  }
  if (set.encoding.classes.size() < 2) {
    fail("{}: every image has the label {}, so there is nothing to learn.", name,
         in_quotes(set.encoding.classes.front()));
  }

  const Index kept = move_held_to_end(images, choose_holdout(images.rows(), command));
  const Examples all = to_examples(std::move(images), set.encoding.classes);
  const auto first_held = all.targets.begin() + kept;
  set.training = {all.inputs.rows(0, kept), {all.targets.begin(), first_held}};
  set.held_out = {all.inputs.rows(kept, all.rows() - kept), {first_held, all.targets.end()}};
  set.pixel_scaling = scaling_of(set.training.inputs.values<std::uint8_t>());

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
  return holds_images(command.data) ? read_image_set(command, console)
                                    : read_table_set(command, console);
}

Data training_data(const TrainingSet& set) {
  const auto [centre, scale] = set.encoding.target_scaling;
  std::vector<double> targets = set.training.targets;
  for (double& target : targets) target = (target - centre) / scale;
  return {{set.encoding.input_name(), set.training.inputs},
          {Encoding::target_site, Tensor({set.training.rows()}, std::move(targets))}};
}

}  // namespace dubito
