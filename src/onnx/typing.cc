#include "onnx/typing.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

// From these on, a float may stand for either of two integers.
constexpr double inexact_in_float32 = 0x1p24;
constexpr double inexact_in_float64 = 0x1p53;

bool compares(std::string_view op) {
  return op == "Equal" || op.starts_with("Greater") || op.starts_with("Less");
}

/// Whether it makes new numbers, where other ops hand on those that they are given.
bool calculates(std::string_view op) {
  static const std::set<std::string_view> ops{
      "Abs",      "Add",      "CumSum",     "Div",        "Einsum",    "Gemm",
      "MatMul",   "Mod",      "Mul",        "Neg",        "Pow",       "PRelu",
      "ReduceL1", "ReduceL2", "ReduceMean", "ReduceProd", "ReduceSum", "ReduceSumSquare",
      "Sub",      "Sum"};
  return ops.contains(op);
}

DataType result_type(const Call& call, const Operand& result) {
  const std::string& op = call.node.op;
  static const std::set<std::string_view> own_type{
      "Constant", "ConstantOfShape", "DequantizeLinear", "If", "Loop", "QuantizeLinear", "Scan"};
  if (own_type.contains(op) || op.find("Sequence") != std::string::npos)
    return data_type_of(result);
  if (op == "Shape" || op == "Size" || op.starts_with("Arg")) return DataType::int64;
  if (op == "OneHot") return data_type_of(call.operand(2));
  if (op == "Cast") return type_numbered(call.integer("to", 0));
  if (compares(op) || op.starts_with("Is")) return DataType::truth;
  return data_type_of(call.operand(op == "CastLike" || op == "Where" ? 1 : 0));
}

bool has_inexact(const Operand& operand) {
  const auto* known = std::get_if<ConstantTensor>(&operand);
  return known != nullptr && is_whole(known->type) &&
         std::ranges::any_of(known->doubles(),
                             [](double x) { return std::abs(x) >= inexact_in_float64; });
}

/// A huge integer may still be handed on, as the end of a slice is, or compared with a small one.
void require_exact(const Call& call, const Operand& result) {
  const auto inexact = std::ranges::count_if(
      call.inputs, [](const auto& input) { return input && has_inexact(*input); });
  if (calculates(call.node.op) ? inexact > 0 || has_inexact(result)
                               : inexact > 1 && compares(call.node.op)) {
    fail("it computes with an integer of 2^53 or more, which dubito cannot hold exactly.");
  }
}

/// Infinity has no integer. A file may cast it and then pass it over, as T5's does with log 0.
Tensor rounded(const Tensor& numbers, DataType type, bool is_cast, Budget& budget) {
  if (is_whole(type)) {
    const TypeFacts& facts = facts_of(type);
    std::vector<double> values = ConstantTensor{numbers}.doubles();
    for (double& value : values) {
      value = std::trunc(value) + 0.0;  // No integer is -0.
      if (is_cast && std::isinf(value)) value = std::nan("");
      if (value < facts.lowest || value > facts.highest) {
        fail("it gives {}, which its type of integer cannot hold.", value);
      }
    }
    return {numbers.shape(), std::move(values)};
  }
  if (type != DataType::float32 || numbers.type() == ElementType::float32) return numbers;
  budget.spend(numbers.size());
  std::vector<float> values(numbers.size());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<float>(numbers[i]);
  return {numbers.shape(), std::move(values)};
}

/// Those that have overflowed their type, or that float32 may have rounded. NaN counts too.
void count_inexact(const Activation& integers, DataType type, ImportContext& context) {
  const TypeFacts& facts = facts_of(type);
  const Value& x = integers.stored();
  const Value is_exact = greater(x, std::max(facts.lowest - 1, -inexact_in_float32)) *
                         greater(std::min(facts.highest + 1, inexact_in_float32), x);
  context.inexact = context.inexact + sum(1 - is_exact);
}

Activation typed_data(const Call& call, Activation result, DataType type) {
  const std::string& op = call.node.op;
  const bool casts = op == "Cast" || op == "CastLike";
  for (const auto& input : call.inputs) {
    const auto* data = input ? std::get_if<Activation>(&*input) : nullptr;
    if (data != nullptr && is_whole(data->type) && data->type != DataType::truth &&
        (calculates(op) || compares(op))) {
      count_inexact(*data, data->type, call.context);
    }
  }
  if (is_whole(type) && type != DataType::truth && (casts || calculates(op))) {
    result = result.with(truncated(result.stored()));
    count_inexact(result, type, call.context);
  }
  result.type = type;
  return result;
}

}  // namespace

Value truncated(const Value& x) { return floor(relu(x)) - floor(relu(-x)); }

Activation typed_input(const Activation& input, DataType type) {
  Activation result = input;
  if (type == DataType::truth) {
    result = input.with(1 - equal(input.stored(), 0));
  } else if (is_whole(type)) {
    result = input.with(truncated(input.stored()));
  }
  result.type = type;
  return result;
}

Operand typed(const Call& call, Operand result) {
  const DataType type = result_type(call, result);
  if (auto* known = std::get_if<ConstantTensor>(&result)) {
    known->numbers = rounded(known->numbers, type, call.node.op == "Cast", call.context.budget);
    known->type = type;
  } else {
    result = typed_data(call, std::get<Activation>(result), type);
  }
  require_exact(call, result);
  return result;
}

Value unless_inexact(const Value& x, const Value& inexact) {
  return inexact.per_row() ? x + sqrt(-inexact) : x;
}

}  // namespace dubito::onnx
