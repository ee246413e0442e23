#include "graph/row_data.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/node.h"

namespace dubito {
namespace {

template <class T>
bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<T>(), [](T x) { return std::isfinite(x); });
}

}  // namespace

Index checked_rows(std::span<const Value> variables, const Data& data) {
  Index rows = 0;
  for (const Value& variable : variables) {
    const std::string& name = Node::of(variable).attributes.label;
    const auto found = data.find(name);
    if (found == data.end()) fail("the model needs \"{}\", which the data lacks.", name);
    const Shape& shape = found->second.shape();
    if (shape.empty() || without_first_axis(shape) != variable.shape()) {
      fail("\"{}\" has shape {} in the data, but must be rows of shape {}.", name, to_string(shape),
           to_string(variable.shape()));
    }
    if (&variable != variables.data() && shape[0] != rows) {
      fail("\"{}\" has {} rows, but \"{}\" has {}.", name, shape[0],
           Node::of(variables[0]).attributes.label, rows);
    }
    require_finite(name, found->second);
    rows = shape[0];
  }
  return rows;
}

bool has_nan(const Tensor& tensor) {
  const auto is_nan = [](auto x) { return std::isnan(x); };
  if (tensor.type() == ElementType::uint8) return false;
  return tensor.type() == ElementType::float32
             ? std::ranges::any_of(tensor.values<float>(), is_nan)
             : std::ranges::any_of(tensor.values<double>(), is_nan);
}

void require_finite(const std::string& name, const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (type == ElementType::uint8) return;
  if (type == ElementType::float32 ? all_finite<float>(tensor) : all_finite<double>(tensor)) return;
  require_each(name, tensor, "finite", [](double x) { return std::isfinite(x); });
}

void require_each(const std::string& name, const Tensor& tensor, std::string_view wanted,
                  const std::function<bool(double)>& accepts) {
  for (Index i = 0; i < tensor.size(); ++i) {
    if (accepts(tensor[i])) continue;
    const Index row = tensor.shape().empty() ? 0 : i / (tensor.size() / tensor.shape()[0]);
    fail("\"{}\" holds {} in row {} (counting from 0), but must be {}.", name, tensor[i], row,
         wanted);
  }
}

}  // namespace dubito
