#include "app/export/wires.h"

#include <algorithm>
#include <numbers>

namespace dubito::exported {
namespace {

const Wire& first_written(const Wires& wires) {
  return *std::ranges::find_if(wires, [](const Wire& wire) { return wire.writer != nullptr; });
}

Wire written(const Wire& x, Writer& writer, Scalar type) {
  return x.writer != nullptr ? x : writer.scalar(x.number, type);
}

/// sin(x + quarters pi / 2), by the distance to its nearest zero. With pi / 2 in two parts that
/// keeps its digits, which ONNX Runtime's Sin of doubles does not. Some of its releases have no
/// such Cos.
Wire sine_ahead(const Wire& x, double quarters) {
  constexpr double leading = 1.57079632673412561417;
  constexpr double rest = 6.07710050650619224932e-11;
  const Wire half_turns = floor(x / std::numbers::pi + (quarters + 1) / 2);
  const Wire zero = 2 * half_turns - quarters;
  const Wire sign = 1 - 2 * (half_turns - 2 * floor(0.5 * half_turns));
  return sign * op("Sin", {x - zero * leading - zero * rest});
}

}  // namespace

Wire op(Scalar type, std::string_view name, Wires inputs, const NodeAttributes& attributes) {
  const Wire first = first_written(inputs);
  for (Wire& input : inputs) input = written(input, *first.writer, first.type);
  return first.writer->node(name, inputs, {&type, 1}, attributes)[0];
}

Wire op(std::string_view name, Wires inputs, const NodeAttributes& attributes) {
  const Scalar type = first_written(inputs).type;
  return op(type, name, std::move(inputs), attributes);
}

Wire clamp(const Wire& x, const Wire& lowest, const Wire& highest) {
  return minimum(maximum(x, lowest), highest);
}

Wire sin(const Wire& x) { return x.type == Scalar::float64 ? sine_ahead(x, 0) : op("Sin", {x}); }
Wire cos(const Wire& x) { return x.type == Scalar::float64 ? sine_ahead(x, 1) : op("Cos", {x}); }

// These two divide by what was really added to 1, and so cancel its rounding.
Wire log1p(const Wire& x) {
  const Wire rounded = 1 + x;
  return where(equal(rounded, 1), x, log(rounded) * where(x > 1, 1, x / (rounded - 1)));
}

Wire expm1(const Wire& x) {
  const Wire rounded = exp(x);
  return where(equal(rounded, 1), x, (rounded - 1) * where(abs(x) > 1, 1, x / log(rounded)));
}

Wire any(const Wire& truths) {
  return op("ReduceSum", {cast(truths, Scalar::float32)}, {{"keepdims", 0}}) > 0;
}

Wire where(const Wire& condition, const Wire& a, const Wire& b) {
  const Scalar type = a.writer != nullptr ? a.type : b.type;
  Writer& writer = *condition.writer;
  return op(type, "Where", {condition, written(a, writer, type), written(b, writer, type)});
}

Wire cast(const Wire& x, Scalar type) {
  return x.type == type ? x : op(type, "Cast", {x}, {{"to", static_cast<Index>(type)}});
}

Wire reshape(const Wire& x, const Shape& shape) {
  return op("Reshape", {x, x.writer->integers(shape)});
}

Wire with_axis(const Wire& x, Index axis) {
  return op("Unsqueeze", {x, x.writer->integers({axis})});
}

Wire permute(const Wire& x, const std::vector<Index>& order) {
  return op("Transpose", {x}, {{"perm", order}});
}

Wire slice(const Wire& x, Index first, Index count, Index axis) {
  Writer& writer = *x.writer;
  return op("Slice", {x, writer.integers({first}), writer.integers({first + count}),
                      writer.integers({axis})});
}

Wire concatenate(const Wires& parts, Index axis) { return op("Concat", parts, {{"axis", axis}}); }

Wire gather(const Wire& table, const Wire& index, Index axis) {
  return op("Gather", {table, cast(index, Scalar::int64)}, {{"axis", axis}});
}

Wire entry(const Wire& x, Index position, Index axis) {
  return gather(x, x.writer->scalar(static_cast<double>(position), Scalar::int64), axis);
}

Wire length_of(const Wire& x, Index axis) {
  return op(Scalar::int64, "Shape", {x}, {{"start", axis}, {"end", axis + 1}});
}

Wire reduce(std::string_view name, const Wire& x, Index axis) {
  return op(name, {x, x.writer->integers({axis})}, {{"keepdims", 0}});
}

Wire sum_before(const Wire& x, Index axis) {
  return op("CumSum", {x, x.writer->scalar(static_cast<double>(axis), Scalar::int64)},
            {{"exclusive", 1}});
}

Wires repeat(Index most, const Wires& state,
             const std::function<Wires(const Wire& number, const Wires& state)>& step) {
  Writer& writer = *state.front().writer;
  Wires inputs{writer.scalar(static_cast<double>(most), Scalar::int64),
               writer.scalar(1, Scalar::truth)};
  inputs.insert(inputs.end(), state.begin(), state.end());
  std::vector<Scalar> types;
  for (const Wire& input : inputs) types.push_back(input.type);
  const Subgraph body = writer.subgraph(
      types,
      [&](const Wires& own) {
        return step(own[0], {own.begin() + 2, own.end()});
      },
      /*scalars=*/2);
  return writer.node("Loop", inputs, std::span(types).subspan(2), {{"body", body}});
}

Wire branch(const Wire& condition, const std::function<Wire()>& if_true,
            const std::function<Wire()>& if_false) {
  const auto side = [&](const std::function<Wire()>& make) {
    return condition.writer->subgraph({}, [&](const Wires& /*none*/) { return Wires{make()}; });
  };
  const Subgraph first = side(if_true);
  return op(first.types[0], "If", {condition},
            {{"then_branch", first}, {"else_branch", side(if_false)}});
}

}  // namespace dubito::exported
