#include "app/datasets/array_training_set.h"

#include <algorithm>
#include <memory>

#include "app/datasets/array_examples.h"
#include "app/datasets/image_examples.h"
#include "app/describe.h"
#include "app/networks/network.h"
#include "app/tables/prepare.h"
#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/learn/learn.h"

namespace dubito {
namespace {

bool is_one_hot(const Table& y) {
  for (Index row = 0; row < y.rows(); ++row) {
    const auto count = [&](std::string_view cell) {
      return std::ranges::count_if(y.columns, [&](const Column& c) { return c[row] == cell; });
    };
    if (count("1") != 1 || count("0") != std::ssize(y.columns) - 1) return false;
  }
  return y.columns.size() > 1;
}

Encoding::Kind kind_of(const Arrays& arrays, const FitCommand& command) {
  const std::size_t axes = arrays.x.shape().size();
  if (axes == 2) return Encoding::Kind::table;
  const bool recurrent = command.network && Network::parse(*command.network).starts_recurrent();
  return axes == 3 && (arrays.lengths || recurrent) ? Encoding::Kind::sequences
                                                    : Encoding::Kind::images;
}

void learn_inputs(const Arrays& arrays, std::span<const Index> rows, Encoding& encoding) {
  if (encoding.kind == Encoding::Kind::images) {
    encoding.image_shape = without_first_axis(arrays.x.shape());
    encoding.image_shape.resize(3, 1);
    encoding.pixel_scaling = pixel_scaling_of(view_or_pick_rows(images_in(arrays), rows));
    return;
  }
  if (encoding.kind == Encoding::Kind::sequences) encoding.steps = arrays.x.shape()[1];
  encoding.columns = learn_features(features_in(arrays), rows);
}

/// The arrays must outlive them.
TableRows array_rows(const Arrays& arrays, const Encoding& encoding,
                     const std::vector<Index>& rows) {
  const auto read = [array = features_in(arrays)](Index row, Index k) {
    return array.number(row, 0, k);
  };
  return {{read, rows}, read_targets(encoding, arrays.y, rows)};
}

TrainingSet encode_arrays(const Arrays& arrays, const Encoding& target, const HoldoutSplit& split,
                          const FitCommand& command, const Console& console) {
  const auto& [training_rows, held_rows] = split;
  TrainingSet set{.encoding = target};
  Encoding& encoding = set.encoding;
  learn_target_scalings(encoding, arrays.y, training_rows);
  encoding.kind = kind_of(arrays, command);
  learn_inputs(arrays, training_rows, encoding);
  suit_network(encoding, command);
  console.throw_if_interrupted();

  const ElementType type = element_type_for(command);
  const bool is_table = encoding.kind == Encoding::Kind::table;
  if (is_table)
    set = prepare_table(encoding, array_rows(arrays, encoding, training_rows),
                        {type, imports_network(command)});
  ArrayEncoder encoder(arrays, encoding, type);
  if (!is_table) set.training = encoder.encode(training_rows);
  set.held_out = encoder.encode(held_rows);

  console.remark(fmt::format("Read {} from {}, with these inputs:\n{}Task: {}.",
                             counted(arrays.rows(), "row"), arrays.source,
                             describe_inputs(encoding), describe_task(encoding)));
  if (!command.task && encoding.targets.size() == 1) {
    console.remark(fmt::format("  Inferred because y holds {}; --task overrides this.",
                               infer_array_task(arrays.y, arrays.y_has_integer_type).reason));
  }
  for (const std::string& remark : set.remarks) console.remark(remark);
  warn_of_skipped_rows(arrays.rows() - split.rows(), encoding, console);
  for (const std::string& warning : arrays.warnings) console.warn(warning);
  return set;
}

}  // namespace

Dataset read_array_set(const FitCommand& command) {
  if (!command.targets.empty()) {
    fail("--target is for tables, but the target of {} is its array y.",
         printable(command.data.path.string()));
  }
  const auto shared =
      command.data.arrays
          ? command.data.arrays
          : std::make_shared<const Arrays>(read_npz(command.data.path, /*with_y=*/true));
  const Arrays& arrays = *shared;
  if (arrays.rows() == 0) fail("{}: x has no rows.", arrays.source);
  if (command.task != Task::regression && is_one_hot(arrays.y)) {
    fail("{}: y is one-hot. Save y.argmax(axis=1) to classify, or pass --task regression.",
         arrays.source);
  }
  const Encoding target = learn_all_as_targets(
      arrays.y, command.task.value_or(infer_array_task(arrays.y, arrays.y_has_integer_type).task));
  Dataset dataset{arrays.rows(), rows_with_target(target, arrays.y),
                  [=](const HoldoutSplit& split, const Console& console) {
                    return encode_arrays(*shared, target, split, command, console);
                  }};
  if (kind_of(arrays, command) != Encoding::Kind::table) return dataset;
  dataset.groups = once([shared, target, rows = dataset.rows] {
    Encoding encoding = target;
    learn_inputs(*shared, rows, encoding);
    return related_rows(encoding, array_rows(*shared, encoding, rows), shared->rows());
  });
  return dataset;
}

}  // namespace dubito
