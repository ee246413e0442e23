#include "app/training_set.h"

#include <memory>

#include "app/array_training_set.h"
#include "app/describe.h"
#include "app/image_examples.h"
#include "app/network.h"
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
  auto [encoding, left_out, warnings] = learn_columns(target, table, training_rows);
  suit_network(encoding, command);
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
  const auto table = command.data.cells
                         ? command.data.cells
                         : std::make_shared<const Table>(read_table(command.data.path));
  const Encoding target = learn_target(
      *table,
      {.columns = command.targets, .task = command.task, .missing = command.data.table.missing});
  return {table->rows(), rows_with_target(target, *table),
          [=](const HoldoutSplit& split, const Console& console) {
            return encode_table(*table, target, split, command, console);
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
