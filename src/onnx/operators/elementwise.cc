// Arithmetic, logic and activation functions.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/layers.h"
#include "onnx/typing.h"
#include "ops/hard_swish.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

Value scaled_exponential(const Value& x, double gain, double width) {
  return relu(x) + gain * (exp(minimum(x, 0) / width) - 1);
}

Value clamped(const Value& x, double low, double high) {
  constexpr double unbounded = std::numeric_limits<float>::max();
  if (std::isnan(low) || std::isnan(high)) fail("a bound is NaN.");
  Value result = x;
  if (low > -unbounded) result = low == 0 ? relu(x) : maximum(x, low);
  return high < unbounded ? minimum(result, high) : result;
}

/// The arithmetic of shapes has empty lists, which no graph can hold.
Operand applied(const Call& call, const std::vector<Operand>& operands, const Formula& formula) {
  for (const Operand& operand : operands) {
    if (element_count(whole_shape(operand)) == 0) return operand;
  }
  return elementwise(operands, call.context.budget, formula);
}

template <auto function>
Operand unary(Call& call) {
  return applied(call, {call.operand(0)}, [&](const Values& x) -> Value {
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
  return applied(call, call.operands(), [](const Values& x) {
    Value result = x[0];
    for (const Value& next : std::span(x).subspan(1)) result = function(result, next);
    return result;
  });
}

Operand average(Call& call) {
  return applied(call, {chained<std::plus{}>(call)},
                 [&](const Values& x) { return x[0] / static_cast<double>(call.inputs.size()); });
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

Operand modulo(Call& call) {
  if (call.is_known(1) && std::ranges::count(call.known(1).doubles(), 0) > 0)
    fail("it divides by 0.");
  const bool has_sign_of_divisor = call.integer("fmod", 0) == 0;
  return applied(call, {call.operand(0), call.operand(1)}, [&](const Values& x) {
    return x[0] - x[1] * (has_sign_of_divisor ? floor(x[0] / x[1]) : truncated(x[0] / x[1]));
  });
}

Operand power(Call& call) {
  const auto is = [&](double number) {
    return call.is_known(1) && call.known(1).doubles() == std::vector{number};
  };
  return applied(call, {call.operand(0), call.operand(1)}, [&](const Values& x) {
    if (is(3)) return square(x[0]) * x[0];
    return is(2) ? square(x[0]) : pow(x[0], x[1]);
  });
}

Operand pick(Call& call) {
  return applied(call, {call.operand(0), call.operand(1), call.operand(2)},
                 [](const Values& x) { return blend(x[0], x[1], x[2]); });
}

Value any_gelu(const Value& x, const Call& call) {
  if (call.choice("approximate", {"none", "tanh"}) == 1) return gelu(x);
  return x * (0.5 + 0.5 * erf(x * (1 / std::numbers::sqrt2)));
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

Operand clip(Call& call) {
  const auto is_data = [&](std::size_t bound) { return call.has(bound) && !call.is_known(bound); };
  if (!is_data(1) && !is_data(2)) {
    return applied(call, {call.operand(0)}, [&](const Values& x) {
      return clamped(x[0], call.number_in(1, "min", -HUGE_VAL), call.number_in(2, "max", HUGE_VAL));
    });
  }
  const auto bound = [&](std::size_t index, double usual) {
    return call.has(index) ? call.operand(index) : list_of({usual});
  };
  return applied(call, {call.operand(0), bound(1, -HUGE_VAL), bound(2, HUGE_VAL)},
                 [](const Values& x) { return minimum(maximum(x[0], x[1]), x[2]); });
}

Value hard_sigmoid(const Value& x, const Call& call) {
  return clamped(call.number("alpha", 0.2) * x + call.number("beta", 0.5), 0, 1);
}

Value swish(const Value& x, const Call& call) { return x * sigmoid(call.number("alpha", 1) * x); }
Value mish(const Value& x) { return x * tanh(softplus(x)); }
Value softsign(const Value& x) { return x / (1 + abs(x)); }
Value reciprocal(const Value& x) { return 1 / x; }
Value less(const Value& a, const Value& b) { return greater(b, a); }
Value prelu(const Value& x, const Value& slope) { return relu(x) + slope * minimum(x, 0); }

Value thresholded(const Value& x, const Call& call) {
  return where_positive(x, greater(x, call.number("alpha", 1)));
}

Value shrunk(const Value& x, const Call& call) {
  const double limit = call.number("lambd", 0.5);
  const double bias = call.number("bias", 0);
  return where_positive(x - bias, greater(x, limit)) + where_positive(x + bias, greater(-limit, x));
}

Value at_least(const Value& a, const Value& b) { return greater(a, b) + equal(a, b); }
Value at_most(const Value& a, const Value& b) { return at_least(b, a); }
Value unequal(const Value& a, const Value& b) { return 1 - equal(a, b); }
Value negation(const Value& x) { return 1 - x; }
Value is_nan(const Value& x) { return unequal(x, x); }

Value is_infinite(const Value& x, const Call& call) {
  return call.number("detect_positive", 1) * equal(x, HUGE_VAL) +
         call.number("detect_negative", 1) * equal(x, -HUGE_VAL);
}

Value sign(const Value& x) { return greater(x, 0) - greater(0, x); }
Value ceiling(const Value& x) { return -floor(-x); }

/// Halves go to the even neighbour.
Value nearest(const Value& x) {
  const Value below = floor(x);
  return below + greater(x - below, 0.5) + equal(x - below, 0.5) * (below - 2 * floor(below / 2));
}

Value tangent(const Value& x) { return sin(x) / cos(x); }
Value sinh(const Value& x) { return (expm1(x) - expm1(-x)) / 2; }
Value cosh(const Value& x) { return (exp(x) + exp(-x)) / 2; }
Value atanh(const Value& x) { return (log1p(x) - log1p(-x)) / 2; }
Value acosh(const Value& x) { return log(x + sqrt((x - 1) * (x + 1))); }
Value asinh(const Value& x) {
  const Value side = 1 - 2 * greater(0, x);
  return side * log1p(side * x + square(x) / (1 + sqrt(1 + square(x))));
}

/// The angle within a right angle of 0. Each step adds the sine of its error, and so cubes that.
Value angle_of(const Value& sine, const Value& cosine) {
  Value angle = sine;
  for (int step = 0; step < 4; ++step) angle = angle + (sine * cos(angle) - cosine * sin(angle));
  return angle;
}

Value asin(const Value& x) { return angle_of(x, sqrt((1 - x) * (1 + x))); }
Value acos(const Value& x) { return std::numbers::pi / 2 - asin(x); }
Value atan(const Value& x) {
  const Value held = clamped(x, -1e18, 1e18);
  const Value cosine = 1 / sqrt(1 + square(held));
  return angle_of(held * cosine, cosine);
}

/// The input, then its scale and its zero, which are one number each or one for each of an axis.
std::vector<Operand> quantisation_operands(const Call& call) {
  std::vector<Operand> operands{call.operand(0)};
  const Index rank = rank_of(operands[0]);
  for (const std::size_t input : {1, 2}) {
    std::vector<double> numbers = call.has(input) ? call.known(input).doubles() : std::vector{0.0};
    const Index axis = numbers.size() > 1 ? axis_among(rank, call.integer("axis", 1)) : 0;
    operands.emplace_back(along(std::move(numbers), axis, std::max<Index>(rank, 1)));
  }
  return operands;
}

Operand quantise(Call& call) {
  const DataType type = call.has(2) ? call.known(2).type : DataType::uint8;
  if (!is_whole(type)) fail("it quantises to floats, which dubito lacks.");
  Activation result =
      elementwise(quantisation_operands(call), call.context.budget, [&](const Values& x) {
        return clamped(nearest(x[0] / x[1]) + x[2], facts_of(type).lowest, facts_of(type).highest);
      });
  result.type = type;
  return result;
}

Operand dequantise(Call& call) {
  Activation result = elementwise(quantisation_operands(call), call.context.budget,
                                  [](const Values& x) { return (x[0] - x[2]) * x[1]; });
  result.type = DataType::float32;
  return result.reshaped(whole_shape(call.operand(0)));
}

}  // namespace

std::vector<OpSpec> elementwise_ops() {
  using Plain = Value (*)(const Value&);
  return {{"Abs", "", unary<static_cast<Plain>(abs)>},
          {"Acos", "", unary<acos>},
          {"Acosh", "", unary<acosh>},
          {"Add", "", add},
          {"And", "", chained<std::multiplies{}>},
          {"Asin", "", unary<asin>},
          {"Asinh", "", unary<asinh>},
          {"Atan", "", unary<atan>},
          {"Atanh", "", unary<atanh>},
          {"Ceil", "", unary<ceiling>},
          {"Celu", "alpha", unary<celu>},
          {"Clip", "min max", clip},
          {"Cos", "", unary<static_cast<Plain>(cos)>},
          {"Cosh", "", unary<cosh>},
          {"DequantizeLinear", "axis", dequantise},
          {"Div", "", chained<std::divides{}>},
          {"Elu", "alpha", unary<any_elu>},
          {"Equal", "", chained<equal>},
          {"Erf", "", unary<static_cast<Plain>(erf)>},
          {"Exp", "", unary<static_cast<Plain>(exp)>},
          {"Floor", "", unary<static_cast<Plain>(floor)>},
          {"Gelu", "approximate", unary<any_gelu>},
          {"Greater", "", chained<greater>},
          {"GreaterOrEqual", "", chained<at_least>},
          {"HardSigmoid", "alpha beta", unary<hard_sigmoid>},
          {"HardSwish", "", unary<hard_swish>},
          {"IsInf", "detect_negative detect_positive", unary<is_infinite>},
          {"IsNaN", "", unary<is_nan>},
          {"LeakyRelu", "alpha", unary<leaky>},
          {"Less", "", chained<less>},
          {"LessOrEqual", "", chained<at_most>},
          {"Log", "", unary<static_cast<Plain>(log)>},
          {"Max", "", chained<maximum>},
          {"Mean", "", average},
          {"Min", "", chained<minimum>},
          {"Mish", "", unary<mish>},
          {"Mod", "fmod", modulo},
          {"Mul", "", chained<std::multiplies{}>},
          {"Neg", "", unary<std::negate{}>},
          {"Not", "", unary<negation>},
          {"Or", "", chained<maximum>},
          {"Pow", "", power},
          {"PRelu", "", chained<prelu>},
          {"QuantizeLinear", "axis saturate", quantise},
          {"Reciprocal", "", unary<reciprocal>},
          {"Relu", "", unary<relu>},
          {"Round", "", unary<nearest>},
          {"Selu", "alpha gamma", unary<selu>},
          {"Shrink", "bias lambd", unary<shrunk>},
          {"Sigmoid", "", unary<sigmoid>},
          {"Sign", "", unary<sign>},
          {"Sin", "", unary<static_cast<Plain>(sin)>},
          {"Sinh", "", unary<sinh>},
          {"Softplus", "", unary<softplus>},
          {"Softsign", "", unary<softsign>},
          {"Sqrt", "", unary<static_cast<Plain>(sqrt)>},
          {"Sub", "", chained<std::minus{}>},
          {"Sum", "", chained<std::plus{}>},
          {"Swish", "alpha", unary<swish>},
          {"Tan", "", unary<tangent>},
          {"Tanh", "", unary<static_cast<Plain>(tanh)>},
          {"ThresholdedRelu", "alpha", unary<thresholded>},
          {"Where", "", pick},
          {"Xor", "", chained<unequal>}};
}

}  // namespace dubito::onnx
