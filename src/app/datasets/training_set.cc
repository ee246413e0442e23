#include "app/datasets/training_set.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

#include "app/datasets/array_training_set.h"
#include "app/datasets/image_examples.h"
#include "app/datasets/table_training_set.h"
#include "app/paths.h"
#include "app/tables/cell_values.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {

std::vector<double> evidence_of_groups(std::span<const Index> groups) {
  std::vector<double> sizes(groups.size());
  for (const Index group : groups) ++sizes[group];
  std::vector<double> evidence;
  evidence.reserve(groups.size());
  for (const Index group : groups) evidence.push_back(1 / sizes[group]);
  return evidence;
}

std::vector<double> row_weights(const TrainingSet& set) {
  std::vector<double> weights = set.training.weights;
  if (weights.empty()) return set.evidence;
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
  const double factor = std::reduce(weights.begin(), weights.end()) /
                        std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] *= factor * (set.evidence.empty() ? 1 : set.evidence[i]);
  return weights;
}

std::function<std::vector<Index>()> once(std::function<std::vector<Index>()> find) {
  return
      [found = std::async(std::launch::deferred, std::move(find)).share()] { return found.get(); };
}

Dataset with_roles(Dataset dataset, const std::shared_ptr<const RowRoles>& roles) {
  dataset.rows = roles->rows;
  dataset.times = roles->times;
  dataset.has_group_column = !roles->groups.empty();
  if (dataset.has_group_column && !dataset.groups)
    dataset.groups = [roles] { return roles->groups; };
  dataset.encode = [encode = std::move(dataset.encode), roles](const HoldoutSplit& split,
                                                               const Console& console) {
    TrainingSet set = encode(split, console);
    const std::vector<Index>& rows = set.rows.empty() ? split.training : set.rows;
    roles->annotate(set.training, rows);
    if (!roles->groups.empty() && set.encoding.kind != Encoding::Kind::table) {
      const std::vector<Index> own = picked(roles->groups, rows);
      const Levels groups = levels_of(std::vector<double>(own.begin(), own.end()));
      set.groups.assign(groups.codes.begin(), groups.codes.end());
      set.evidence = evidence_of_groups(set.groups);
    }
    roles->annotate(set.held_out, split.held_out);
    return set;
  };
  return dataset;
}

Dataset read_dataset(const FitCommand& command) {
  const DataSource& data = command.data;
  const Format format = format_of(data);
  if (format == Format::table) return read_table_set(command);
  for (const Role& role : every_role) {
    const bool may_lie_beside =
        role.column == &ColumnRoles::weight || role.column == &ColumnRoles::group;
    if ((command.roles.*role.column).empty() || (may_lie_beside && data.annotations)) continue;
    fail("{} is for tables, but {} is not one.", role.flag, printable(data.path.string()));
  }
  Dataset dataset = format == Format::arrays ? read_array_set(command) : read_image_set(command);
  if (!data.annotations) return dataset;
  const auto roles =
      std::make_shared<const RowRoles>(read_roles(command, *data.annotations, {}, dataset.rows));
  if (roles->rows.size() < dataset.rows.size()) {
    fail("a weight of zero is for tables. Leave such rows out of {}.", data.annotations->source);
  }
  return with_roles(std::move(dataset), roles);
}

Data training_data(const TrainingSet& set) {
  const Encoding& encoding = set.encoding;
  std::vector<double> targets = set.training.targets;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto [centre, scale] = encoding.targets[i % encoding.targets.size()].scaling;
    targets[i] = (targets[i] - centre) / scale;
  }
  Data data = set.training.graph_inputs(encoding);
  if (encoding.has_positions()) {
    std::vector<std::uint8_t> known(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      known[i] = std::isnan(targets[i]) ? 0 : 1;
      if (known[i] == 0) targets[i] = 0;
    }
    data[Encoding::known_input] =
        Tensor(concatenated({set.training.rows()}, encoding.label_shape), std::move(known));
  }
  data[Encoding::target_site] =
      Tensor(concatenated({set.training.rows()}, encoding.target_shape()), std::move(targets));
  return data;
}

}  // namespace dubito
