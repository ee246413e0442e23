// Ops that run no code: the result is the input's own memory.

#include "core/fail.h"
#include "core/shape.h"
#include "ops/internal.h"
#include "ops/registry.h"

namespace dubito {
namespace {

/// Its integers are the new shape.
struct Reshape {
  static constexpr std::string_view name = "reshape";
  static constexpr Index inputs = 1;
  static constexpr Index integers = any_count;
  static constexpr auto tangent = linear_tangent;

  static Type infer(const Node& node) {
    const Type& input = node.input_type(0);
    const Shape& shape = node.attributes.integers;
    if (element_count(shape) != input.size()) {
      fail("reshape: {} has {} elements, but {} has {}.", to_string(input.shape), input.size(),
           to_string(shape), element_count(shape));
    }
    return {.shape = shape, .per_row = input.per_row};
  }

  static Index view(const Node& /*node*/) { return 0; }

  static Cotangents gradient(const Value& y, const Value& dy) {
    return {reshape(dy, Node::of(y).input_type(0).shape)};
  }
};

struct StopGradient {
  static constexpr std::string_view name = "stop_gradient";
  static constexpr Index inputs = 1;

  static Type infer(const Node& node) { return node.input_type(0); }
  static Index view(const Node& /*node*/) { return 0; }
  static Cotangents gradient(const Value& /*y*/, const Value& /*dy*/) { return {}; }
  static constexpr auto tangent = diagonal_tangent;
};

/// Its integers are the offset, then the shape.
struct PartOfValue {
  static constexpr std::string_view name = "part";
  static constexpr Index inputs = 1;
  static constexpr Index integers = any_count;

  static Type infer(const Node& node) {
    return {.shape = without_first_axis(node.attributes.integers),
            .per_row = node.any_input_per_row()};
  }

  static Index view(const Node& node) { return node.attributes.integers[0]; }
};

}  // namespace

Value reshape(const Value& x, const Shape& shape) {
  return x.shape() == shape ? x : apply<Reshape>({x}, {.integers = shape});
}

Value flatten(const Value& x) { return reshape(x, {type_of(x).size()}); }

Value stop_gradient(const Value& x) { return apply<StopGradient>({x}); }

Value part(const Value& x, Index offset, const Shape& shape) {
  return apply<PartOfValue>({x}, {.integers = concatenated({offset}, shape)});
}

bool is_part(const Node& node) { return node.op == &op_of<PartOfValue>(); }

std::vector<const Op*> view_ops() { return ops_of<Reshape, StopGradient>(); }

}  // namespace dubito
