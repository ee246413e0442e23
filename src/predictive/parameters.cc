#include "predictive/parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"

namespace dubito {

const Tensor& parameter_of(const Predictive& predictive, const std::string& name,
                           const std::vector<std::string>& axes) {
  const auto found = predictive.parameters.find(name);
  if (found == predictive.parameters.end()) {
    fail("a {} predictive needs the parameter \"{}\".", predictive.family, name);
  }
  const Shape& shape = found->second.shape();
  if (shape.size() != axes.size()) {
    fail("the parameter \"{}\" has shape {}, but must be [{}].", name, to_string(shape),
         fmt::join(axes, ", "));
  }
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    if (shape[axis] == 0) fail("the parameter \"{}\" has no {}.", name, axes[axis]);
  }
  return found->second;
}

void copy_row(const Tensor& tensor, Index row, std::vector<double>& values) {
  const Index size = element_count(std::span(tensor.shape()).subspan(1));
  const auto copy = [&](const auto all) {
    const auto part = all.subspan(row * size, size);
    values.assign(part.begin(), part.end());
  };
  switch (tensor.type()) {
    case ElementType::uint8:
      return copy(tensor.values<std::uint8_t>());
    case ElementType::float32:
      return copy(tensor.values<float>());
    case ElementType::float64:
      return copy(tensor.values<double>());
  }
}

double log_mean_exp(std::span<const double> values, Index stride) {
  const Index count = divide_up(std::ssize(values), stride);
  double largest = values[0];
  for (Index i = 1; i < count; ++i) largest = std::max(largest, values[i * stride]);
  const double shift = std::isfinite(largest) ? largest : 0;
  double sum = 0;
  for (Index i = 0; i < count; ++i) sum += std::exp(values[i * stride] - shift);
  return shift + std::log(sum / static_cast<double>(count));
}

}  // namespace dubito
