// The product of per-row vectors with a global matrix, into which a bias and ReLU fuse.

#include "core/fail.h"
#include "core/shape.h"
#include "kernels/table.h"
#include "ops/internal.h"
#include "ops/registry.h"

namespace dubito {
namespace {

Shape with_last_axis(Shape shape, Index length) {
  shape.back() = length;
  return shape;
}

void check_shapes(const Shape& x, const Shape& matrix) {
  if (x.empty() || matrix.size() != 2 || x.back() != matrix[0]) {
    fail("matmul: cannot multiply {} by {}; it takes [..., k] and [k, m].", to_string(x),
         to_string(matrix));
  }
}

/// Runs one product for each vector along the leading axes of a row.
struct Products {
  kernels::Dense shape;
  Index count;
  Index lanes;

  Products(const Type& x, const Type& y, const Lowering& lowering)
      : shape{.inputs = x.shape.back(), .outputs = y.shape.back()},
        count(x.size() / shape.inputs),
        lanes(lowering.lanes) {}

  /// Calls product(offset in x, offset in y).
  template <class Product>
  void for_each(Product product) const {
    for (Index i = 0; i < count; ++i) product(i * shape.inputs * lanes, i * shape.outputs * lanes);
  }

  [[nodiscard]] Index work() const { return count * shape.inputs * shape.outputs; }
};

/// Takes dy and the weights.
struct InputGradient {
  static constexpr std::string_view name = "dense_input_gradient";
  static constexpr Index inputs = 2;

  static Type infer(const Node& node) {
    return {.shape = with_last_axis(node.input_type(0).shape, node.input_type(1).shape[0]),
            .per_row = true};
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    const Products products(node.type, node.input_type(0), lowering);
    const auto run = [kernel = kernels::table<T>().dense_input_gradient,
                      products](const Frame<T>& frame) {
      products.for_each([&](Index x, Index y) {
        kernel(products.shape, frame.in(0) + y, frame.in(1), frame.out + x, products.lanes);
      });
    };
    return {.run = run, .work = products.work()};
  }
};

/// Takes x and dy. The bias's gradient is the last line of the result.
struct ParameterGradient {
  static constexpr std::string_view name = "dense_parameter_gradient";
  static constexpr Index inputs = 2;

  static Type infer(const Node& node) {
    return {.shape = {node.input_type(0).shape.back() + 1, node.input_type(1).shape.back()}};
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    const Products products(node.input_type(0), node.input_type(1), lowering);
    const auto run = [kernel = kernels::table<T>().dense_parameter_gradient,
                      products](const Frame<T>& frame) {
      products.for_each([&](Index x, Index y) {
        kernel(products.shape, frame.in(0) + x, frame.in(1) + y, frame.out, frame.scratch,
               products.lanes);
      });
    };
    return {.run = run,
            .scratch = kernels::table<T>().dense_scratch(products.shape, lowering.lanes),
            .work = products.work()};
  }
};

struct Matmul {
  static constexpr std::string_view name = "matmul";
  static constexpr Index inputs = 2;
  static constexpr auto tangent = linear_tangent;

  static bool has_bias(const Node& node) { return node.inputs.size() > 2; }
  static bool has_relu(const Node& node) {
    return has_bias(node) && node.attributes.integers[0] != 0;
  }

  static Type infer(const Node& node) {
    const Type& x = node.input_type(0);
    const Type& matrix = node.input_type(1);
    check_shapes(x.shape, matrix.shape);
    if (!x.per_row || matrix.per_row) fail("matmul: takes a per-row value and a global matrix.");
    return {.shape = with_last_axis(x.shape, matrix.shape[1]), .per_row = true};
  }

  static Cotangents gradient(const Value& y, const Value& dy) {
    const Node& node = Node::of(y);
    const Type& weights = node.input_type(1);
    const Value dz = has_relu(node) ? where_positive(dy, y) : dy;
    const Value both = apply<ParameterGradient>({node.inputs[0], dz});
    Cotangents result{apply<InputGradient>({dz, node.inputs[1]}), part(both, 0, weights.shape)};
    if (has_bias(node)) result.emplace_back(part(both, weights.size(), {weights.shape[1]}));
    return result;
  }

  static std::optional<Value> absorb(const Node& producer, const Node& consumer);

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    Products products(node.input_type(0), node.type, lowering);
    products.shape.relu = has_relu(node);
    const auto run = [kernel = kernels::table<T>().dense, products,
                      biased = has_bias(node)](const Frame<T>& frame) {
      products.for_each([&](Index x, Index y) {
        kernel(products.shape, frame.in(0) + x, frame.in(1), biased ? frame.in(2) : nullptr,
               frame.out + y, products.lanes);
      });
    };
    return {.run = run, .work = products.work()};
  }
};

/// Also takes a bias. Its integer is 1 if ReLU follows.
struct FusedDense : Matmul {
  static constexpr std::string_view name = "fused_dense";
  static constexpr Index inputs = 3;
  static constexpr Index integers = 1;
  static constexpr std::nullptr_t tangent = nullptr;
};

std::optional<Value> Matmul::absorb(const Node& producer, const Node& consumer) {
  const auto fused = [&](const Value& bias, Index relu) {
    return apply<FusedDense>({producer.inputs[0], producer.inputs[1], bias}, {.integers = {relu}});
  };
  if (is_relu(consumer)) {
    return fused(has_bias(producer) ? producer.inputs[2] : zeros({producer.type.shape.back()}), 1);
  }
  if (const auto bias = added_bias(consumer, producer); bias && !has_bias(producer)) {
    return fused(*bias, 0);
  }
  return std::nullopt;
}

}  // namespace

Value matmul(const Value& x, const Value& matrix) {
  if (x.per_row() && !matrix.per_row()) return apply<Matmul>({x, matrix});
  check_shapes(x.shape(), matrix.shape());
  if (x.shape().size() == 2 && matrix.shape()[1] > 1) return matrix_product(x, matrix);
  return sum(reshape(x, concatenated(x.shape(), Shape{1})) * matrix, -2);
}

Value dot(const Value& x, const Value& vector) {
  if (x.shape().empty() || vector.shape() != Shape{x.shape().back()}) {
    fail("dot: cannot multiply {} by {}; it takes [..., k] and [k].", to_string(x.shape()),
         to_string(vector.shape()));
  }
  return reshape(matmul(x, reshape(vector, {vector.shape()[0], 1})),
                 Shape(x.shape().begin(), x.shape().end() - 1));
}

std::vector<const Op*> dense_ops() { return ops_of<Matmul>(); }

}  // namespace dubito
