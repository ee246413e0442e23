#pragma once

#include <limits>

#include "app/export/writer.h"

/// ONNX's operators as expressions. They broadcast as NumPy does, and every axis is explicit.
namespace dubito::exported {

inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// A node with one output, whose type is that of its first input that is not a bare number.
Wire op(std::string_view name, Wires inputs, const NodeAttributes& attributes = {});

/// The same, with an output of another type.
Wire op(Scalar type, std::string_view name, Wires inputs, const NodeAttributes& attributes = {});

inline Wire operator+(const Wire& a, const Wire& b) { return op("Add", {a, b}); }
inline Wire operator-(const Wire& a, const Wire& b) { return op("Sub", {a, b}); }
inline Wire operator*(const Wire& a, const Wire& b) { return op("Mul", {a, b}); }
inline Wire operator/(const Wire& a, const Wire& b) { return op("Div", {a, b}); }
inline Wire operator-(const Wire& x) { return op("Neg", {x}); }
inline Wire maximum(const Wire& a, const Wire& b) { return op("Max", {a, b}); }
inline Wire minimum(const Wire& a, const Wire& b) { return op("Min", {a, b}); }
inline Wire abs(const Wire& x) { return op("Abs", {x}); }
inline Wire exp(const Wire& x) { return op("Exp", {x}); }
inline Wire log(const Wire& x) { return op("Log", {x}); }
inline Wire sqrt(const Wire& x) { return op("Sqrt", {x}); }
inline Wire floor(const Wire& x) { return op("Floor", {x}); }
inline Wire square(const Wire& x) { return x * x; }
Wire clamp(const Wire& x, const Wire& lowest, const Wire& highest);
Wire sin(const Wire& x);
Wire cos(const Wire& x);
Wire log1p(const Wire& x);
Wire expm1(const Wire& x);

// Truth values.
inline Wire operator>(const Wire& a, const Wire& b) { return op(Scalar::truth, "Greater", {a, b}); }
inline Wire operator<(const Wire& a, const Wire& b) { return b > a; }
inline Wire operator>=(const Wire& a, const Wire& b) {
  return op(Scalar::truth, "GreaterOrEqual", {a, b});
}
inline Wire operator<=(const Wire& a, const Wire& b) { return b >= a; }
inline Wire operator&(const Wire& a, const Wire& b) { return op("And", {a, b}); }
inline Wire operator|(const Wire& a, const Wire& b) { return op("Or", {a, b}); }
inline Wire operator!(const Wire& x) { return op("Not", {x}); }
inline Wire equal(const Wire& a, const Wire& b) { return op(Scalar::truth, "Equal", {a, b}); }
inline Wire is_nan(const Wire& x) { return !equal(x, x); }

/// A scalar: whether any of the truth values holds.
Wire any(const Wire& truths);

/// `a` where the condition holds, and else `b`. Two bare numbers are doubles.
Wire where(const Wire& condition, const Wire& a, const Wire& b);

Wire cast(const Wire& x, Scalar type);

/// A length of 0 keeps that axis of `x`, and -1 takes what is left.
Wire reshape(const Wire& x, const Shape& shape);
Wire with_axis(const Wire& x, Index axis);
Wire permute(const Wire& x, const std::vector<Index>& order);
Wire slice(const Wire& x, Index first, Index count, Index axis);
Wire concatenate(const Wires& parts, Index axis);
Wire gather(const Wire& table, const Wire& index, Index axis = 0);

/// One entry of an axis, which is dropped.
Wire entry(const Wire& x, Index position, Index axis);

/// The length of an axis, as a list of one.
Wire length_of(const Wire& x, Index axis);

/// By ReduceSum, ReduceMean, ReduceMax or ReduceMin, over an axis that is dropped.
Wire reduce(std::string_view name, const Wire& x, Index axis);
inline Wire sum(const Wire& x, Index axis) { return reduce("ReduceSum", x, axis); }
inline Wire mean(const Wire& x, Index axis) { return reduce("ReduceMean", x, axis); }

/// The sum of the entries before each, along an axis.
Wire sum_before(const Wire& x, Index axis);

/// Replaces `state` by what `step` makes of it, up to `most` times. The step takes its number, from
/// 0, and returns first whether to go on.
Wires repeat(Index most, const Wires& state,
             const std::function<Wires(const Wire& number, const Wires& state)>& step);

/// Runs only one of the two, by a scalar truth value.
Wire branch(const Wire& condition, const std::function<Wire()>& if_true,
            const std::function<Wire()>& if_false);

}  // namespace dubito::exported
