#include "dubito/predictive.h"

#include "core/fail.h"
#include "core/shape.h"

namespace dubito {

Predictive select_target(const Predictive& predictive, Index target) {
  if (predictive.family == "categorical") {
    fail("select_target: the predictive is categorical, but must be of a regression.");
  }
  Predictive selected = predictive;
  selected.correlation.clear();
  for (auto& [name, tensor] : selected.parameters) {
    const Shape shape = tensor.shape();
    if (shape.size() == 2 && target == 0) continue;
    if (shape.size() != 3 || target < 0 || target >= shape[2]) {
      fail("select_target: the parameter \"{}\" has shape {}, and so no target {}.", name,
           to_string(shape), target);
    }
    std::vector<double> values(shape[0] * shape[1]);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = tensor[i * shape[2] + target];
    tensor = Tensor({shape[0], shape[1]}, std::move(values));
  }
  return selected;
}

}  // namespace dubito
