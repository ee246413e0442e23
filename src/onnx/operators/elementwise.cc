// Arithmetic and activation functions, on activations and on constants alike.

#include "onnx/operators/elementwise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/operators/folding.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

using Values = std::vector<Value>;

/// NaN stands for the number of rows. A formula may hand that on, but what it makes of it, such as
/// four times as many, would pass for it too, and no comparison with it holds. So the formula is
/// tried with a number in its place.
void require_same_rows(const Tensor& result, const std::vector<Operand>& operands,
                       const Formula& formula) {
  constexpr double rows = 1'009;
  Values values;
  for (const Operand& operand : operands) {
    std::vector<double> numbers = std::get<ConstantTensor>(operand).doubles();
    std::ranges::replace_if(
        numbers, [](double number) { return std::isnan(number); }, rows);
    values.emplace_back(Tensor(std::get<ConstantTensor>(operand).shape(), std::move(numbers)));
  }
  const Tensor tried = compute(formula(values));
  for (Index i = 0, size = result.size(); i < size; ++i) {
    if (tried[i] != (std::isnan(result[i]) ? rows : result[i])) {
      fail("it computes with NaN, or with the number of rows, but rows must stay apart.");
    }
  }
}

bool has_nan(const Tensor& tensor) {
  for (Index i = 0, size = tensor.size(); i < size; ++i) {
    if (std::isnan(tensor[i])) return true;
  }
  return false;
}

ConstantTensor computed(const std::vector<Operand>& operands, Budget& budget,
                        const Formula& formula) {
  Values values;
  for (const Operand& operand : operands)
    values.emplace_back(std::get<ConstantTensor>(operand).numbers);
  const Value result = formula(values);
  budget.spend(type_of(result).size() * std::ssize(operands));
  ConstantTensor known{compute(result)};
  const auto has_rows = [](const Operand& operand) {
    return has_nan(std::get<ConstantTensor>(operand).numbers);
  };
  if (has_nan(known.numbers) || std::ranges::any_of(operands, has_rows))
    require_same_rows(known.numbers, operands, formula);
  return known;
}

Value constant_of(const Tensor& tensor) {
  if (has_nan(tensor)) fail("it computes with NaN, or with the number of rows.");
  return tensor.size() == 1 ? Value(tensor[0]) : Value(tensor);
}

/// The constant with an axis for each of a row's, stored as `like` is.
Value aligned(const ConstantTensor& known, const Activation& like, Budget& budget) {
  if (known.numbers.size() == 1) return constant_of(known.numbers);
  const Shape shape = row_shape(known, std::ssize(like.shape()));
  return constant_of(permuted({reshaped(known.numbers, shape)}, like.order(), budget).numbers);
}

Value scaled_exponential(const Value& x, double gain, double width) {
  return relu(x) + gain * (exp(minimum(x, 0) / width) - 1);
}

Value clamped(const Value& x, double low, double high) {
  constexpr double unbounded = std::numeric_limits<float>::max();
  if (std::isnan(low) || std::isnan(high)) fail("a bound is NaN, or the number of rows.");
  Value result = x;
  if (low > -unbounded) result = low == 0 ? relu(x) : maximum(x, low);
  return high < unbounded ? minimum(result, high) : result;
}

std::vector<Operand> operands_of(const Call& call, std::size_t count) {
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < count; ++i) operands.push_back(call.operand(i));
  return operands;
}

template <auto function>
Operand unary(Call& call) {
  return elementwise({call.operand(0)}, call.context.budget, [&](const Values& x) -> Value {
    if constexpr (std::is_invocable_v<decltype(function), Value>) {
      return function(x[0]);
    } else {
      return function(x[0], call);
    }
  });
}

/// Of two operands, or of any number in turn.
template <auto function>
Operand chained(Call& call) {
  const std::vector<Operand> operands = operands_of(call, std::max(call.inputs.size(), size_t{1}));
  return elementwise(operands, call.context.budget, [](const Values& x) {
    Value result = x[0];
    for (const Value& next : std::span(x).subspan(1)) result = function(result, next);
    return result;
  });
}

Operand add(Call& call) {
  for (const std::size_t side : {0, 1}) {
    const auto* output = std::get_if<Activation>(&call.operand(side));
    const auto* shift = std::get_if<ConstantTensor>(&call.operand(1 - side));
    if (output != nullptr && shift != nullptr &&
        fold_bias(*output, *shift, call.node.inputs[1 - side], call.context)) {
      return *output;
    }
  }
  return chained<std::plus{}>(call);
}

/// Of constants, as in the arithmetic of shapes.
Operand modulo(Call& call) {
  const ConstantTensor& dividends = call.known(0);
  const double divisor = call.number_in(1, "divisor", 0);
  if (divisor == 0) fail("it divides by 0.");
  if (has_nan(dividends.numbers) || std::isnan(divisor)) {
    fail("it computes with NaN, or with the number of rows.");
  }
  const bool has_sign_of_divisor = call.integer("fmod", 0) == 0;
  std::vector<double> rests = call.numbers_in(0, "");
  for (double& rest : rests) {
    rest = std::fmod(rest, divisor);
    if (has_sign_of_divisor && rest * divisor < 0) rest += divisor;
  }
  Shape shape = dividends.shape();
  while (shape.size() < call.known(1).shape().size()) shape.insert(shape.begin(), 1);
  return ConstantTensor{Tensor(shape, std::move(rests))};
}

Operand power(Call& call) {
  const auto* exponent = std::get_if<ConstantTensor>(&call.operand(1));
  const bool squares =
      exponent != nullptr && exponent->numbers.size() == 1 && exponent->numbers[0] == 2;
  return elementwise(operands_of(call, 2), call.context.budget,
                     [&](const Values& x) { return squares ? square(x[0]) : pow(x[0], x[1]); });
}

Operand choose(Call& call) {
  return elementwise(operands_of(call, 3), call.context.budget,
                     [](const Values& x) { return where(x[0], x[1], x[2]); });
}

Value any_gelu(const Value& x, const Call& call) {
  const std::string_view form = call.text("approximate", "none");
  if (form != "none" && form != "tanh") fail("it has the unknown form {}.", in_quotes(form));
  return form == "tanh" ? gelu(x) : x * (0.5 + 0.5 * erf(x / std::numbers::sqrt2));
}

Value selu(const Value& x, const Call& call) {
  return call.number("gamma", 1.0507009873554805) *
         scaled_exponential(x, call.number("alpha", 1.6732632423543772), 1);
}

Value celu(const Value& x, const Call& call) {
  return scaled_exponential(x, call.number("alpha", 1), call.number("alpha", 1));
}

Value any_elu(const Value& x, const Call& call) {
  return scaled_exponential(x, call.number("alpha", 1), 1);
}

Value leaky(const Value& x, const Call& call) { return leaky_relu(x, call.number("alpha", 0.01)); }

Value clip(const Value& x, const Call& call) {
  return clamped(x, call.number_in(1, "min", -HUGE_VAL), call.number_in(2, "max", HUGE_VAL));
}

Value hard_sigmoid(const Value& x, const Call& call) {
  return clamped(call.number("alpha", 0.2) * x + call.number("beta", 0.5), 0, 1);
}

Value swish(const Value& x, const Call& call) { return x * sigmoid(call.number("alpha", 1) * x); }
Value hard_swish(const Value& x) { return x * clamped(x / 6 + 0.5, 0, 1); }
Value mish(const Value& x) { return x * tanh(softplus(x)); }
Value softsign(const Value& x) { return x / (1 + abs(x)); }
Value reciprocal(const Value& x) { return 1 / x; }
Value less(const Value& a, const Value& b) { return greater(b, a); }
Value prelu(const Value& x, const Value& slope) { return relu(x) + slope * minimum(x, 0); }

}  // namespace

Operand elementwise(const std::vector<Operand>& operands, Budget& budget, const Formula& formula) {
  const Activation* largest = nullptr;
  for (const Operand& operand : operands) {
    const auto* activation = std::get_if<Activation>(&operand);
    if (activation == nullptr) continue;
    if (largest == nullptr ||
        element_count(activation->shape()) > element_count(largest->shape())) {
      largest = activation;
    }
  }
  if (largest == nullptr) return computed(operands, budget, formula);

  const bool stored_alike = std::ranges::all_of(operands, [&](const Operand& operand) {
    const auto* known = std::get_if<ConstantTensor>(&operand);
    return known != nullptr ? known->numbers.size() == 1
                            : std::get<Activation>(operand).is_stored_as(*largest);
  });
  const Activation like = stored_alike ? *largest : largest->settled();
  Values values;
  for (const Operand& operand : operands) {
    const auto* activation = std::get_if<Activation>(&operand);
    if (activation != nullptr ? rank_of(operand) != rank_of(like)
                              : rank_of(operand) > rank_of(like)) {
      fail("its inputs broadcast in a way that moves the batch axis, but rows must stay apart.");
    }
    if (activation == nullptr) {
      values.push_back(aligned(std::get<ConstantTensor>(operand), like, budget));
    } else {
      values.push_back(stored_alike ? activation->stored() : activation->in_order(like.order()));
    }
  }
  return stored_alike ? like.with(formula(values)) : Activation(formula(values), like.order());
}

std::vector<OpSpec> elementwise_ops() {
  using Plain = Value (*)(const Value&);
  return {{"Abs", "", unary<static_cast<Plain>(abs)>},
          {"Add", "", add},
          {"Celu", "alpha", unary<celu>},
          {"Clip", "min max", unary<clip>},
          {"Div", "", chained<std::divides{}>},
          {"Elu", "alpha", unary<any_elu>},
          {"Equal", "", chained<equal>},
          {"Erf", "", unary<static_cast<Plain>(erf)>},
          {"Exp", "", unary<static_cast<Plain>(exp)>},
          {"Gelu", "approximate", unary<any_gelu>},
          {"Greater", "", chained<greater>},
          {"HardSigmoid", "alpha beta", unary<hard_sigmoid>},
          {"HardSwish", "", unary<hard_swish>},
          {"LeakyRelu", "alpha", unary<leaky>},
          {"Less", "", chained<less>},
          {"Log", "", unary<static_cast<Plain>(log)>},
          {"Max", "", chained<maximum>},
          {"Min", "", chained<minimum>},
          {"Mish", "", unary<mish>},
          {"Mod", "fmod", modulo},
          {"Mul", "", chained<std::multiplies{}>},
          {"Neg", "", unary<std::negate{}>},
          {"Pow", "", power},
          {"PRelu", "", chained<prelu>},
          {"Reciprocal", "", unary<reciprocal>},
          {"Relu", "", unary<relu>},
          {"Selu", "alpha gamma", unary<selu>},
          {"Sigmoid", "", unary<sigmoid>},
          {"Softplus", "", unary<softplus>},
          {"Softsign", "", unary<softsign>},
          {"Sqrt", "", unary<static_cast<Plain>(sqrt)>},
          {"Sub", "", chained<std::minus{}>},
          {"Sum", "", chained<std::plus{}>},
          {"Swish", "alpha", unary<swish>},
          {"Tanh", "", unary<static_cast<Plain>(tanh)>},
          {"Where", "", choose}};
}

}  // namespace dubito::onnx
