#include "app/export/translate.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/internal.h"

namespace dubito::exported {
namespace {

/// A node, and its inputs in the file.
struct Applied {
  const Node& node;
  const Wires& inputs;

  [[nodiscard]] Writer& writer() const { return *inputs[0].writer; }
  [[nodiscard]] Index integer(std::size_t k) const { return node.attributes.integers[k]; }
  [[nodiscard]] const Shape& shape(std::size_t k) const { return node.input_type(k).shape; }

  /// That which the first integer names, behind the rows.
  [[nodiscard]] Index axis() const { return 1 + checked_axis(node.op->name, shape(0), integer(0)); }

  /// An input with so many axes behind its rows, so that broadcasting keeps the rows apart.
  [[nodiscard]] Wire at_rank(std::size_t k, std::size_t rank) const {
    if (!node.input_type(k).per_row || shape(k).size() == rank) return inputs[k];
    Shape leading(1 + rank - shape(k).size(), 1);
    leading[0] = 0;
    return reshape(inputs[k], concatenated(leading, shape(k)));
  }
  [[nodiscard]] Wire operator[](std::size_t k) const { return at_rank(k, node.type.shape.size()); }

  /// Pairs of integers, from the one at `first`.
  [[nodiscard]] std::vector<Index> pair(std::size_t first) const {
    return {integer(first), integer(first + 1)};
  }
  [[nodiscard]] std::vector<Index> pads(std::size_t first) const {
    return concatenated(pair(first), pair(first));
  }
};

// ONNX Runtime has no convolution, pooling or erf of doubles.
Wire channels_first(const Wire& image) {
  return permute(cast(image, Scalar::float32), {0, 3, 1, 2});
}

Wire channels_last(const Wire& image, const Applied& at) {
  return cast(permute(image, {0, 2, 3, 1}), at.inputs[0].type);
}

Wire convolution(const Applied& at) {
  const Wire filters = permute(cast(at.inputs[1], Scalar::float32), {3, 2, 0, 1});
  return channels_last(op("Conv", {channels_first(at.inputs[0]), filters},
                          {{"kernel_shape", Shape{at.shape(1)[0], at.shape(1)[1]}},
                           {"strides", at.pair(0)},
                           {"pads", at.pads(2)},
                           {"group", at.shape(0)[2] / at.shape(1)[2]}}),
                       at);
}

NodeAttributes pooling_of(const Applied& at) {
  return {{"kernel_shape", at.pair(0)}, {"strides", at.pair(2)}, {"pads", at.pads(4)}};
}

Wire pool(const Applied& at) {
  const char* const name = at.node.op->name == "max_pool" ? "MaxPool" : "AveragePool";
  return channels_last(op(name, {channels_first(at.inputs[0])}, pooling_of(at)), at);
}

Wire at_largest(const Applied& at) {
  const Wire places =
      at.writer().node("MaxPool", {channels_first(at.inputs[0])},
                       std::array{Scalar::float32, Scalar::int64}, pooling_of(at))[1];
  return channels_last(gather(reshape(channels_first(at.inputs[1]), {-1}), places), at);
}

Wire permutation(const Applied& at) {
  std::vector<Index> order(1 + at.shape(0).size());
  std::iota(order.begin(), order.end(), 0);
  if (at.node.op->name == "transpose") {
    std::swap(order.rbegin()[0], order.rbegin()[1]);
  } else {
    for (std::size_t k = 1; k < order.size(); ++k) order[k] = 1 + at.integer(k - 1);
  }
  return permute(at.inputs[0], order);
}

Wire among_zeros(const Applied& at) {
  const Index rank = 1 + std::ssize(at.shape(0));
  std::vector<Index> pads(2 * rank);
  pads[at.axis()] = at.integer(1);
  pads[rank + at.axis()] = at.integer(2) - at.integer(1) - at.shape(0)[at.axis() - 1];
  return op("Pad", {at.inputs[0], at.writer().integers(pads)});
}

/// An index that names no entry gives NaN, where ONNX's would be an error.
Wire lookup(const Applied& at) {
  const Wire& index = at.inputs[1];
  Wire is_entry =
      (index >= 0) & (index < static_cast<double>(at.shape(0)[0])) & equal(index, floor(index));
  const Wire safe = cast(where(is_entry, index, 0), Scalar::int64);
  const bool table_has_rows = at.node.input_type(0).per_row;
  const Wire picked = table_has_rows && at.node.input_type(1).per_row
                          ? op("GatherND", {at.inputs[0], with_axis(safe, -1)}, {{"batch_dims", 1}})
                          : gather(at.inputs[0], safe, table_has_rows ? 1 : 0);
  for (std::size_t k = 1; k < at.shape(0).size(); ++k) is_entry = with_axis(is_entry, -1);
  return where(is_entry, picked, no_number);
}

Wire between_lines(const Applied& at) {
  const auto last = static_cast<double>(at.shape(0)[0] - 1);
  const Wire place = clamp(at.inputs[1], 0, last);
  const Wire line = where(place < last, floor(place), last - 1);
  const Wire before = gather(at.inputs[0], line);
  return before + with_axis(place - line, -1) * (gather(at.inputs[0], line + 1) - before);
}

using Translation = Wire (*)(const Applied&);

const std::map<std::string_view, Translation>& translations() {
  static const std::map<std::string_view, Translation> all{
      {"stop_gradient", [](const Applied& at) { return at[0]; }},
      {"sin", [](const Applied& at) { return sin(at[0]); }},
      {"cos", [](const Applied& at) { return cos(at[0]); }},
      {"log1p", [](const Applied& at) { return log1p(at[0]); }},
      {"expm1", [](const Applied& at) { return expm1(at[0]); }},
      {"softplus", [](const Applied& at) { return maximum(at[0], 0) + log1p(exp(-abs(at[0]))); }},
      {"erf",
       [](const Applied& at) {
         return cast(op("Erf", {cast(at[0], Scalar::float32)}), at[0].type);
       }},
      {"greater", [](const Applied& at) { return cast(at[0] > at[1], at.inputs[0].type); }},
      {"equal", [](const Applied& at) { return cast(equal(at[0], at[1]), at.inputs[0].type); }},
      {"where_positive", [](const Applied& at) { return where(at[1] > 0, at[0], 0); }},
      {"choose", [](const Applied& at) { return where(at[0] > 0, at[1], at[2]); }},
      {"sum", [](const Applied& at) { return sum(at.inputs[0], at.axis()); }},
      {"max", [](const Applied& at) { return reduce("ReduceMax", at.inputs[0], at.axis()); }},
      {"cumulative_sum",
       [](const Applied& at) {
         const Wire axis = at.writer().scalar(static_cast<double>(at.axis()), Scalar::int64);
         return op("CumSum", {at[0], axis}, {{"reverse", at.integer(1) != 0 ? 1 : 0}});
       }},
      {"reshape",
       [](const Applied& at) {
         return reshape(at.inputs[0], concatenated({0}, at.node.type.shape));
       }},
      {"broadcast_to",
       [](const Applied& at) {
         return op("Expand", {at[0], at.writer().integers(concatenated({1}, at.node.type.shape))});
       }},
      {"slice",
       [](const Applied& at) { return slice(at[0], at.integer(1), at.integer(2), at.axis()); }},
      {"pad", among_zeros},
      {"transpose", permutation},
      {"permute", permutation},
      {"matmul", [](const Applied& at) { return op("MatMul", at.inputs); }},
      {"matrix_product", [](const Applied& at) { return op("MatMul", at.inputs); }},
      {"gather", lookup},
      {"interpolate", between_lines},
      {"forest", [](const Applied& at) { return translate_forest(at.node, at.inputs); }},
      {"conv2d", convolution},
      {"grouped_conv2d", convolution},
      {"max_pool", pool},
      {"average_pool", pool},
      {"max_pool_select", at_largest}};
  return all;
}

/// The element-wise ops that ONNX has under another name.
const std::map<std::string_view, std::string_view>& namesakes() {
  static const std::map<std::string_view, std::string_view> all{
      {"add", "Add"},     {"subtract", "Sub"},    {"multiply", "Mul"}, {"divide", "Div"},
      {"maximum", "Max"}, {"pow", "Pow"},         {"negate", "Neg"},   {"abs", "Abs"},
      {"sqrt", "Sqrt"},   {"exp", "Exp"},         {"log", "Log"},      {"relu", "Relu"},
      {"tanh", "Tanh"},   {"sigmoid", "Sigmoid"}, {"floor", "Floor"}};
  return all;
}

}  // namespace

Wire translate(const Node& node, const Wires& inputs) {
  const Applied at{node, inputs};
  if (const auto found = translations().find(node.op->name); found != translations().end())
    return found->second(at);
  const auto found = namesakes().find(node.op->name);
  if (found == namesakes().end()) {
    fail("the model computes \"{}\" for each row, which cannot be exported to ONNX.",
         node.op->name);
  }
  Wires aligned;
  for (std::size_t k = 0; k < inputs.size(); ++k) aligned.push_back(at[k]);
  return op(found->second, aligned);
}

std::vector<Value> without_solves(std::span<const Value> roots) {
  return rewrite(roots, [](const Node& node, const Value& rebuilt) {
    if (!node.op->name.starts_with("solve_lower") || !node.type.per_row ||
        node.input_type(0).per_row) {
      return rebuilt;
    }
    const std::vector<Value>& inputs = Node::of(rebuilt).inputs;
    const Shape& shape = inputs[0].shape();
    const Value unit_vectors = broadcast_to(identity_matrix(shape.back()), shape);
    return matrix_product(inputs[1], Node::make(*node.op, {inputs[0], unit_vectors}));
  });
}

}  // namespace dubito::exported
