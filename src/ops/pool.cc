// Max and average pooling. A node's integers are its window, strides and paddings.

#include "core/fail.h"
#include "kernels/table.h"
#include "ops/internal.h"
#include "ops/registry.h"
#include "ops/window.h"

namespace dubito {
namespace {

using kernels::Pooling;

kernels::Window window_of(const Node& node) {
  const std::span<const Index> numbers = node.attributes.integers;
  const kernels::Window window = checked_window(node.op->name, node.input_type(0),
                                                {numbers[0], numbers[1]}, numbers.subspan(2));
  if (window.padding_down >= window.kernel_height || window.padding_across >= window.kernel_width) {
    fail("{}: the padding must be smaller than the window.", node.op->name);
  }
  return window;
}

/// Takes x and dy.
template <Pooling pooling>
struct PoolGradient {
  static constexpr std::string_view name = "pool_gradient";
  static constexpr Index inputs = 2;
  static constexpr Index integers = 6;

  static Type infer(const Node& node) { return node.input_type(0); }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    return {.run = [kernel = kernels::table<T>().pool_gradient, window = window_of(node),
                    lanes = lowering.lanes](const Frame<T>& frame) {
      kernel(pooling, window, frame.in(0), frame.in(1), frame.out, lanes);
    }};
  }
};

template <Pooling pooling>
struct Pool {
  static constexpr std::string_view name = pooling == Pooling::max ? "max_pool" : "average_pool";
  static constexpr Index inputs = 1;
  static constexpr Index integers = 6;

  static Value build(const Value& image, std::array<Index, 2> window, const Sliding& sliding) {
    const auto& [stride, padding] = sliding;
    return apply<Pool>({image}, {.integers = {window[0], window[1], stride[0], stride[1],
                                              padding[0], padding[1]}});
  }

  static Type infer(const Node& node) {
    const kernels::Window window = window_of(node);
    return {.shape = {window.out_height(), window.out_width(), window.channels}, .per_row = true};
  }

  static Cotangents gradient(const Value& y, const Value& dy) {
    const Node& node = Node::of(y);
    return {apply<PoolGradient<pooling>>({node.inputs[0], dy}, node.attributes)};
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    return {.run = [kernel = kernels::table<T>().pool, window = window_of(node),
                    lanes = lowering.lanes](const Frame<T>& frame) {
      kernel(pooling, window, frame.in(0), frame.out, lanes);
    }};
  }
};

using MaxPool = Pool<Pooling::max>;
using AveragePool = Pool<Pooling::average>;

}  // namespace

Value max_pool(const Value& image, std::array<Index, 2> window, const Sliding& sliding) {
  return MaxPool::build(image, window, sliding);
}

Value average_pool(const Value& image, std::array<Index, 2> window, const Sliding& sliding) {
  return AveragePool::build(image, window, sliding);
}

Value max_pool(const Value& image, Index size) {
  return max_pool(image, {size, size}, {.stride = {size, size}});
}

Value average_pool(const Value& image, Index size) {
  return average_pool(image, {size, size}, {.stride = {size, size}});
}

bool is_two_by_two_max_pool(const Node& node) {
  return node.op == &op_of<MaxPool>() &&
         node.attributes.integers == std::vector<Index>{2, 2, 2, 2, 0, 0};
}

std::vector<const Op*> pool_ops() { return ops_of<MaxPool, AveragePool>(); }

}  // namespace dubito
