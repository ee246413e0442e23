#include "graph/leaves.h"

#include "core/fail.h"
#include "core/shape.h"
#include "graph/op.h"
#include "kernels/table.h"

namespace dubito {
namespace {

struct Constant {
  static constexpr std::string_view name = "constant";
  static constexpr Index inputs = 0;

  static const Tensor& tensor_of(const Node& node) {
    if (!node.attributes.tensor) fail("constant: has no tensor.");
    return *node.attributes.tensor;
  }

  static Type infer(const Node& node) { return {.shape = tensor_of(node).shape()}; }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& /*lowering*/) {
    return {.run = [tensor = tensor_of(node)](const Frame<T>& frame) {
      for (Index i = 0; i < tensor.size(); ++i) frame.out[i] = static_cast<T>(tensor[i]);
    }};
  }
};

/// Its integers are 1 if per row, then its shape. The executor supplies its value.
struct Variable {
  static constexpr std::string_view name = "variable";
  static constexpr Index inputs = 0;
  static constexpr Index integers = any_count;

  static Type infer(const Node& node) {
    const std::vector<Index>& numbers = node.attributes.integers;
    if (numbers.empty()) fail("variable \"{}\": has no type.", node.attributes.label);
    return {.shape = without_first_axis(numbers), .per_row = numbers[0] != 0};
  }
};

/// Its integers are its shape.
struct NormalNoise {
  static constexpr std::string_view name = "normal_noise";
  static constexpr Index inputs = 0;
  static constexpr Index integers = any_count;
  static constexpr bool random = true;

  static Type infer(const Node& node) { return {.shape = node.attributes.integers}; }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& /*lowering*/) {
    return {.run = [normal = kernels::table<T>().normal, count = node.type.size(),
                    stream = Key().with(node.attributes.label).bits()](const Frame<T>& frame) {
      normal(frame.key.with(stream), frame.out, count);
    }};
  }
};

}  // namespace

Value::Value(double number) : Value(Tensor({}, std::vector{number})) {}

Value::Value(const Tensor& constant) : Value(apply<Constant>({}, {.tensor = constant})) {}

Value variable(const std::string& name, const Type& type) {
  return apply<Variable>(
      {}, {.integers = concatenated({type.per_row ? 1 : 0}, type.shape), .label = name});
}

bool is_variable(const Node& node) { return node.op == &op_of<Variable>(); }

Value normal_noise(const std::string& name, const Shape& shape) {
  return apply<NormalNoise>({}, {.integers = shape, .label = name});
}

std::optional<double> constant_number(const Value& value) {
  const Node& node = Node::of(value);
  if (node.op != &op_of<Constant>() || node.type.size() != 1) return std::nullopt;
  return Constant::tensor_of(node)[0];
}

std::vector<const Op*> leaf_ops() { return ops_of<Constant, Variable, NormalNoise>(); }

}  // namespace dubito
