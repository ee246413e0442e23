#include "ops/families/dropout_point.h"

#include <cmath>

#include "graph/op.h"
#include "graph/passes.h"

namespace dubito {
namespace {

/// Its integer is the rate in millionths.
struct DropoutPoint {
  static constexpr std::string_view name = "dropout_point";
  static constexpr Index inputs = 1;
  static constexpr Index integers = 1;
  static constexpr auto tangent = diagonal_tangent;
  static constexpr double million = 1e6;

  static Type infer(const Node& node) { return node.input_type(0); }
  static Index view(const Node& /*node*/) { return 0; }
  static Cotangents gradient(const Value& /*y*/, const Value& dy) { return {dy}; }
};

}  // namespace

Value dropout_point(const Value& x, const std::string& name, double rate) {
  return apply<DropoutPoint>(
      {x}, {.integers = {std::llround(rate * DropoutPoint::million)}, .label = name});
}

std::optional<double> dropout_rate(const Node& node) {
  if (node.op != &op_of<DropoutPoint>()) return std::nullopt;
  return static_cast<double>(node.attributes.integers[0]) / DropoutPoint::million;
}

std::vector<Value> without_dropout_points(std::span<const Value> roots) {
  return rewrite(roots, [](const Node& node, const Value& rebuilt) {
    return dropout_rate(node) ? Node::of(rebuilt).inputs[0] : rebuilt;
  });
}

}  // namespace dubito
