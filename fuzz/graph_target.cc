// Any graph that a model file could describe. If the shape rules accept it, it must run safely.

#include <fuzzer/FuzzedDataProvider.h>

#include <string>
#include <vector>

#include "core/shape.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "harness.h"
#include "ops/registry.h"
#include "posterior/evaluate.h"
#include "small_graph.h"

namespace dubito {
namespace {

Index attribute(FuzzedDataProvider& input) {
  const Index small = input.ConsumeIntegralInRange<Index>(-2, 13);
  return small == 13 ? input.ConsumeIntegral<Index>() : small;
}

Tensor numbers(FuzzedDataProvider& input, const Shape& shape) {
  const double first = input.PickValueInArray({0.0, 0.3, 1.0, -2.0, 7.0, 1e30, -1e30, 1e-40});
  std::vector<float> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(first * (1 + i % 3));
  return {shape, std::move(values)};
}

}  // namespace

void consume(std::string_view bytes) {
  FuzzedDataProvider input(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const Index rows = input.PickValueInArray({1, 17});
  PosteriorContents contents;
  Data data;
  std::vector<Value> values;
  for (int i = 0; i < 4; ++i) {
    Shape shape(input.ConsumeIntegralInRange(0, 4));
    for (Index& length : shape) length = input.ConsumeIntegralInRange(1, 5);
    const bool per_row = i % 2 == 0;
    const std::string name = std::to_string(i);
    (per_row ? data : contents.table)[name] =
        numbers(input, concatenated({per_row ? rows : 1}, shape));
    values.push_back(variable(name, {shape, per_row}));
  }
  while (input.remaining_bytes() > 0 && values.size() < 12) {
    const Op& op = *stored_ops()[input.ConsumeIntegralInRange<std::size_t>(
        leaf_ops().size(), stored_ops().size() - 1)];
    std::vector<Value> inputs;
    while (std::ssize(inputs) < op.inputs) {
      inputs.push_back(values[input.ConsumeIntegralInRange<std::size_t>(0, values.size() - 1)]);
    }
    std::vector<Index> integers(op.integers == any_count ? input.ConsumeIntegralInRange(0, 5)
                                                         : op.integers);
    for (Index& integer : integers) integer = attribute(input);
    values.push_back(Node::make(op, inputs, {integers}));
  }
  const std::span last = std::span(values).last(1);
  if (is_small(last)) evaluate_draws(contents, last, data, rows, {.draws = 1, .threads = 1});
}

}  // namespace dubito
