#include "app/datasets/array_training_set.h"

#include <algorithm>
#include <memory>

#include "app/datasets/array_examples.h"
#include "app/datasets/image_examples.h"
#include "app/datasets/position_labels.h"
#include "app/describe.h"
#include "app/imported/token_lengths.h"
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

Network network_or_none(const FitCommand& command) {
  return command.network ? Network::parse(*command.network) : Network();
}

Encoding::Kind kind_of(const Arrays& arrays, const FitCommand& command) {
  const std::size_t axes = arrays.x.shape().size();
  const Network network = network_or_none(command);
  if (!arrays.named.empty() || (axes == 2 && network.starts_with(Layer::Kind::embed)))
    return Encoding::Kind::arrays;
  if (axes == 2) return Encoding::Kind::table;
  return axes == 3 && (arrays.lengths || network.starts_on_steps()) ? Encoding::Kind::sequences
                                                                    : Encoding::Kind::images;
}

/// Numbers for each step of a sequence may as well be a regression's targets.
bool labels_positions(const Arrays& arrays, const FitCommand& command) {
  if (!arrays.y_numbers) return false;
  const Shape& y = arrays.y_numbers->shape();
  if (y.size() > 2) {
    if (command.task == Task::regression)
      fail("{}: y has shape {}, but a regression's must be [rows] or [rows, targets].",
           arrays.source, to_string(y));
    return true;
  }
  const Encoding::Kind kind = kind_of(arrays, command);
  const Shape& x = arrays.x.shape();
  if (command.task == Task::regression || x.size() < 2 || x[1] != y[1] || y[1] == 1) return false;
  if (kind == Encoding::Kind::sequences) return command.task.has_value();
  return kind == Encoding::Kind::arrays && (command.task || arrays.y_has_integer_type) &&
         (!imports_network(command) || signature_of(command).embeds);
}

/// Of a stock embedding.
void learn_ids(const Arrays& arrays, const FitCommand& command, Encoding& encoding) {
  const Index entries = network_or_none(command).layers[0].count;
  for (Index i = 0; i < arrays.x.size(); ++i) {
    if (arrays.x[i] >= 0 && arrays.x[i] < static_cast<double>(entries)) continue;
    fail("{}: x[{}] holds {}, but the embedding has only the ids 0 to {}.", arrays.source,
         i / arrays.x.shape()[1], arrays.x[i], entries - 1);
  }
  encoding.inputs = {{"x", {arrays.x.shape()[1]}, /*holds_integers=*/true, /*is_padded=*/true}};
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
  encoding.tokenizer = command.import.tokenizer;
  if (encoding.kind != Encoding::Kind::arrays) {
    learn_inputs(arrays, training_rows, encoding);
  } else {
    (imports_network(command) ? learn_imported_inputs : learn_ids)(arrays, command, encoding);
  }
  suit_network(encoding, command);
  console.throw_if_interrupted();

  const ElementType type = element_type_for(command);
  const bool is_table = encoding.kind == Encoding::Kind::table;
  if (is_table)
    set = prepare_table(encoding, array_rows(arrays, encoding, training_rows),
                        {type, imports_network(command)});
  give_labels_classes(encoding);
  ArrayEncoder encoder(arrays, encoding, type);
  if (!is_table) set.training = encoder.encode(training_rows);
  set.held_out = encoder.encode(held_rows);

  console.remark(fmt::format("Read {} from {}, with these inputs:\n{}Task: {}.",
                             counted(arrays.rows(), "row"), arrays.source,
                             describe_inputs(encoding), describe_task(encoding)));
  if (!command.task && encoding.targets.size() == 1 && !encoding.has_positions()) {
    console.remark(fmt::format("  Inferred because y holds {}; --task overrides this.",
                               infer_array_task(arrays.y, arrays.y_has_integer_type).reason));
  }
  for (const std::string& remark : set.remarks) console.remark(remark);
  warn_of_skipped_rows(arrays.rows() - split.rows(), encoding, console);
  for (const std::string& warning : arrays.warnings) console.warn(warning);
  return set;
}

/// With the inputs by name, if the command's network takes them so.
Arrays arrays_for(const FitCommand& command) {
  const std::vector<std::string> names = input_names(command);
  if (!command.data.arrays) return read_npz(command.data.path, /*with_y=*/true, names);
  Arrays arrays = *command.data.arrays;
  if (names.empty() && !arrays.named.empty())
    fail("{} has named arrays, which are for an imported network.", arrays.source);
  if (names.size() == 1 && arrays.named.empty()) arrays.named[names[0]] = arrays.x;
  for (const std::string& name : names) {
    if (!arrays.named.contains(name))
      fail("{} has no array {}. The network needs one for each of its inputs: {}.", arrays.source,
           in_quotes(name), quoted_list(names));
  }
  return arrays;
}

Encoding target_in(const Arrays& arrays, const FitCommand& command) {
  if (labels_positions(arrays, command)) return learn_position_target(arrays);
  if (command.task != Task::regression && is_one_hot(arrays.y)) {
    fail("{}: y is one-hot. Save y.argmax(axis=1) to classify, or pass --task regression.",
         arrays.source);
  }
  if (command.task || arrays.y.columns.size() > 1)
    return learn_all_as_targets(arrays.y, command.task);
  return learn_all_as_targets(arrays.y, infer_array_task(arrays.y, arrays.y_has_integer_type).task);
}

}  // namespace

Dataset read_array_set(const FitCommand& command) {
  if (!command.targets.empty()) {
    fail("--target is for tables, but the target of {} is its array y.",
         printable(command.data.path.string()));
  }
  const auto shared = std::make_shared<const Arrays>(arrays_for(command));
  const Arrays& arrays = *shared;
  if (arrays.rows() == 0) fail("{}: x has no rows.", arrays.source);
  const Encoding target = target_in(arrays, command);
  Dataset dataset{
      arrays.rows(),
      target.has_positions() ? every_row(arrays.rows()) : rows_with_target(target, arrays.y),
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
