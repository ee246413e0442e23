#include "dubito/predictive.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "predictive/site_elements.h"

namespace dubito {

Predictive select_target(const Predictive& predictive, Index target) {
  if (predictive.family == "categorical") {
    fail("select_target: the predictive is categorical, but must be of a regression.");
  }
  const auto [batch, event] = site_shape(predictive);
  if (!event.empty()) {
    fail(
        "select_target: the elements of a {} have no family of their own. Pass the target to "
        "summarise_regression.",
        predictive.family);
  }
  const Index count = element_count(batch);
  if (target < 0 || target >= count) {
    fail("select_target: each row has shape {}, and so no target {}.", to_string(batch), target);
  }
  Predictive selected = predictive;
  selected.correlation.clear();
  if (batch.empty()) return selected;
  for (auto& [name, tensor] : selected.parameters) {
    Shape shape = tensor.shape();
    if (shape.size() < 2 + batch.size() || !std::equal(batch.begin(), batch.end(), &shape[2])) {
      fail("select_target: the parameter \"{}\" has shape {}, and so no target {}.", name,
           to_string(shape), target);
    }
    shape.erase(shape.begin() + 2, shape.begin() + 2 + std::ssize(batch));
    const Index width = element_count(std::span(shape).subspan(2));
    std::vector<double> values(element_count(shape));
    for (Index i = 0; i < std::ssize(values); ++i) {
      values[i] = tensor[(i / width * count + target) * width + i % width];
    }
    tensor = Tensor(std::move(shape), std::move(values));
  }
  return selected;
}

}  // namespace dubito
