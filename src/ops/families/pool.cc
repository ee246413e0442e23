// Max and average pooling. A node's integers are its window, strides and paddings.

#include <algorithm>
#include <limits>

#include "core/fail.h"
#include "core/shape.h"
#include "kernels/table.h"
#include "ops/families/window.h"
#include "ops/internal.h"
#include "ops/registry.h"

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

Type pooled_type(const Node& node) {
  const kernels::Window window = window_of(node);
  return {.shape = {window.out_height(), window.out_width(), window.channels}, .per_row = true};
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

/// Takes x and dx, and gives dx at the first pixel of each window where x is largest.
struct MaxPoolSelect {
  static constexpr std::string_view name = "max_pool_select";
  static constexpr Index inputs = 2;
  static constexpr Index integers = 6;

  static Type infer(const Node& node) {
    if (node.input_type(1) != node.input_type(0)) {
      fail("{}: takes two per-row images of shape {}.", name, to_string(node.input_type(0).shape));
    }
    return pooled_type(node);
  }

  /// One pixel of the result, which is `count` elements of a tile.
  template <class T>
  static void select(const kernels::Window& window, Index line, Index column, Index count,
                     const Frame<T>& frame) {
    const Index top = line * window.stride_down - window.padding_down;
    const Index left = column * window.stride_across - window.padding_across;
    const Index bottom = std::min(top + window.kernel_height, window.height);
    const Index right = std::min(left + window.kernel_width, window.width);
    T* out = frame.out + (line * window.out_width() + column) * count;
    T* best = frame.scratch;
    std::fill_n(out, count, std::numeric_limits<T>::quiet_NaN());
    std::fill_n(best, count, -std::numeric_limits<T>::infinity());
    for (Index i = std::max<Index>(top, 0); i < bottom; ++i) {
      for (Index j = std::max<Index>(left, 0); j < right; ++j) {
        const T* x = frame.in(0) + (i * window.width + j) * count;
        const T* dx = frame.in(1) + (i * window.width + j) * count;
        // Every load and store is unconditional, so that the compiler vectorises both loops.
        for (Index k = 0; k < count; ++k) {
          const T offered = dx[k];
          const T held = out[k];
          out[k] = x[k] > best[k] ? offered : held;
        }
        for (Index k = 0; k < count; ++k) best[k] = std::max(best[k], x[k]);
      }
    }
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    const kernels::Window window = window_of(node);
    const Index count = window.channels * lowering.lanes;
    const auto run = [window, count](const Frame<T>& frame) {
      for (Index line = 0; line < window.out_height(); ++line) {
        for (Index column = 0; column < window.out_width(); ++column) {
          select(window, line, column, count, frame);
        }
      }
    };
    return {.run = run, .scratch = count};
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

  static Type infer(const Node& node) { return pooled_type(node); }

  static Cotangents gradient(const Value& y, const Value& dy) {
    const Node& node = Node::of(y);
    return {apply<PoolGradient<pooling>>({node.inputs[0], dy}, node.attributes)};
  }

  static Tangent tangent(const Value& y, std::size_t input, const Value& dx) {
    if (pooling == Pooling::average) return linear_tangent(y, input, dx);
    const Node& node = Node::of(y);
    return apply<MaxPoolSelect>({node.inputs[0], dx}, node.attributes);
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

std::vector<const Op*> pool_ops() { return ops_of<MaxPool, AveragePool, MaxPoolSelect>(); }

}  // namespace dubito
