#include "app/training_set.h"

#include "app/array_training_set.h"
#include "app/image_examples.h"
#include "app/paths.h"
#include "app/table_training_set.h"
#include "core/shape.h"

namespace dubito {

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
