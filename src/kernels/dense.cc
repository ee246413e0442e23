// Dense layers. One matrix product serves the forward pass and both gradients.

#define HWY_TARGET_INCLUDE "kernels/dense.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/block-inl.h"
#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

template <class T>
constexpr int most_vectors = large_blocks<T> ? 4 : 2;

/// Enough rows to keep the multipliers busy, and few enough for the registers.
template <class T>
constexpr int most_rows(int vectors) {
  if (!is_avx) return 4;
  return large_blocks<T> && vectors <= 2 ? 10 : 6;
}

/// out[i][j] (+)= sum over k < depth of left[i][k] * right[k][j], with j across the lanes.
template <class T>
struct Product {
  Index depth;
  Index left_row_stride;
  Index left_depth_stride;
  Index right_stride;
  Index out_stride;
  Index left_ahead = 0;         ///< From an element of `left` to one that a later block will want.
  Index last_count = width<T>;  ///< Elements of `out` in a block's last vector. Only with `add`.
  bool add = false;
  bool relu = false;
};

/// Adds a block of `out` to the sums.
template <class T, int rows, int vectors, class Extent>
HWY_INLINE void add_from(Block<T, rows, vectors>& sums, const T* out, Index stride, Extent last) {
  DUBITO_UNROLL
  for (int row = 0; row < rows; ++row, out += stride) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      const T* from = out + j * width<T>;
      sums[row][j] = hn::Add(sums[row][j], j + 1 < vectors ? load(from) : last.read(from));
    }
  }
}

template <class T, int rows, int vectors>
HWY_NOINLINE void multiply_block(const Product<T>& product, const T* left, const T* right,
                                 const T* bias, T* out) {
  Block<T, rows, vectors> sums;
  fill_rows<T, rows, vectors>(sums, bias);
  const Index row_stride = product.left_row_stride;
  const Index depth_stride = product.left_depth_stride;
  const Index right_stride = product.right_stride;
  [[maybe_unused]] const Index ahead = product.left_ahead;
  for (Index k = product.depth; k > 0; --k, left += depth_stride, right += right_stride) {
    // Large weights arrive late otherwise. Narrower blocks have no instruction to spare for this.
    if constexpr (vectors == 4) prefetch(left, ahead);
    add_outer_product<T, rows, vectors>(
        sums, [&](int row) HWY_ATTR { return splat(left[row * row_stride]); },
        [&](int j) HWY_ATTR { return load(right + j * width<T>); });
  }

  const Index stride = product.out_stride;
  const Part<T> last(product.last_count);
  if (product.add) add_from<T, rows, vectors>(sums, out, stride, last);
  if (product.relu) {
    DUBITO_UNROLL
    for (int i = 0; i < rows * vectors; ++i) {
      sums[i / vectors][i % vectors] = relu(sums[i / vectors][i % vectors]);
    }
  }
  // Masked stores are free with AVX-512, but slow on some processors without it.
  const bool masked = is_avx512 || product.last_count < width<T>;
  DUBITO_UNROLL
  for (int row = 0; row < rows; ++row, out += stride) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      if (j + 1 == vectors && masked) {
        last.write(sums[row][j], out + j * width<T>);
      } else {
        store(sums[row][j], out + j * width<T>);
      }
    }
  }
}

/// All the rows of a panel of at most most_vectors vectors.
template <class T>
HWY_NOINLINE void multiply_panel(const Product<T>& product, Index rows, Index vectors,
                                 const T* left, const T* right, const T* bias, T* out) {
  with_constant<most_vectors<T>>(vectors, [&](auto panel) HWY_ATTR {
    constexpr int panel_vectors = decltype(panel)::value;
    for_each_block<most_rows<T>(panel_vectors)>(rows, [&](Index row, auto size) HWY_ATTR {
      multiply_block<T, decltype(size)::value, panel_vectors>(
          product, left + row * product.left_row_stride, right,
          bias == nullptr ? nullptr : bias + row, out + row * product.out_stride);
    });
  });
}

/// The tile out [rows][lane] = weights [rows][depth] * in [depth][lane] + bias.
template <class T>
void multiply_tile(const Product<T>& whole, Index rows, const T* weights, const T* in,
                   const T* bias, T* out) {
  // A slab of `in` stays in the first-level cache while every row of the weights passes over it.
  constexpr Index slab_bytes = 20'480;
  const Index lanes = whole.out_stride;
  const auto lane_bytes = static_cast<std::uint32_t>(lanes * sizeof(T));
  const Index slab = std::max<Index>(32, std::uint32_t{slab_bytes} / lane_bytes);
  Product<T> product = whole;
  Index k = 0;
  do {
    product.depth = next_block(whole.depth - k, slab);
    product.add = k > 0;
    product.relu = whole.relu && k + product.depth == whole.depth;
    for (Index lane = 0; lane < lanes;) {
      const Index vectors = next_block((lanes - lane) / width<T>, most_vectors<T>);
      multiply_panel(product, rows, vectors, weights + k * whole.left_depth_stride,
                     in + k * lanes + lane, k == 0 ? bias : nullptr, out + lane);
      lane += vectors * width<T>;
    }
    k += product.depth;
  } while (k < whole.depth);
}

template <class T>
void dense(const Dense& shape, const T* x, const T* weights, const T* bias, T* y, Index lanes) {
  multiply_tile<T>({.depth = shape.inputs,
                    .left_row_stride = 1,
                    .left_depth_stride = shape.outputs,
                    .right_stride = lanes,
                    .out_stride = lanes,
                    .left_ahead = 2 * cache_line / sizeof(T),
                    .relu = shape.relu},
                   shape.outputs, weights, x, bias, y);
}

template <class T>
void dense_input_gradient(const Dense& shape, const T* dy, const T* weights, T* dx, Index lanes) {
  multiply_tile<T>({.depth = shape.outputs,
                    .left_row_stride = shape.outputs,
                    .left_depth_stride = 1,
                    .right_stride = lanes,
                    .out_stride = lanes},
                   shape.inputs, weights, dy, nullptr, dx);
}

/// Transposes `count` features of dy, at most a vector's worth, into `panel` [lane][stride], and
/// adds their sums over the lanes to the bias's gradient.
template <class T>
void transpose_outputs(const T* dy, Index count, Index lanes, T* panel, Index stride,
                       T* bias_total) {
  Vectors<T, 2> sums{zeros<T>(), zeros<T>()};
  for (Index lane = 0; lane < lanes; lane += width<T>) {
    Vectors<T, width<T>> square;
    DUBITO_UNROLL
    for (Index i = 0; i < width<T>; ++i)
      square[i] = load(dy + std::min(i, count - 1) * lanes + lane);
    transpose<T>(square);
    DUBITO_UNROLL
    for (Index i = 0; i < width<T>; ++i) {
      store(square[i], panel + (lane + i) * stride);
      sums[i % 2] = hn::Add(sums[i % 2], square[i]);
    }
  }
  const Part<T> extent(count);
  extent.write(hn::Add(extent.read(bias_total), hn::Add(sums[0], sums[1])), bias_total);
}

/// total[i * stride] += the dot product of dy with feature i of x.
template <class T, int count>
HWY_INLINE void add_dots(const T* x, const T* dy, T* total, Index stride, Index lanes) {
  Block<T, count, 1> sums;
  fill_rows<T, count, 1>(sums, nullptr);
  for (const T* end = dy + lanes; dy != end; dy += width<T>, x += width<T>) {
    add_outer_product<T, count, 1>(
        sums, [&](int i) HWY_ATTR { return load(x + i * lanes); },
        [&](int /*column*/) HWY_ATTR { return load(dy); });
  }
  std::array<T, width<T>> dots;
  store(lane_sums<T, count>([&](int i) HWY_ATTR { return sums[i][0]; }), dots.data());
  DUBITO_UNROLL
  for (int i = 0; i < count; ++i) total[i * stride] += dots[i];
}

/// The parameter gradient of one output, without a transpose.
template <class T>
HWY_NOINLINE void add_output_column(const Dense& shape, const T* x, const T* dy, T* total,
                                    Index lanes) {
  constexpr int group = std::min<int>(width<T>, 8);
  const Index stride = shape.outputs;
  Index input = 0;
  for (; input + group <= shape.inputs; input += group) {
    add_dots<T, group>(x + input * lanes, dy, total + input * stride, stride, lanes);
  }
  for (; input < shape.inputs; ++input) {
    add_dots<T, 1>(x + input * lanes, dy, total + input * stride, stride, lanes);
  }
  Vector<T> sum = zeros<T>();
  for (Index lane = 0; lane < lanes; lane += width<T>) sum = hn::Add(sum, load(dy + lane));
  total[shape.inputs * shape.outputs] += lane_sum<T>(sum);
}

/// Here the outputs go across the lanes and the tile's rows are the depth, so dy is transposed.
template <class T>
void dense_parameter_gradient(const Dense& shape, const T* x, const T* dy, T* total, T* scratch,
                              Index lanes) {
  // For each input, a nearly empty last vector costs `lanes` products, and one output alone about
  // as much as 2 * lanes / width + 8.
  const Index left_over = shape.outputs % width<T>;
  const bool separately = left_over * (2 * lanes / width<T> + 8) < lanes;
  const Index outputs = separately ? shape.outputs - left_over : shape.outputs;
  for (Index output = outputs; output < shape.outputs; ++output) {
    add_output_column(shape, x, dy + output * lanes, total + output, lanes);
  }

  T* bias_total = total + shape.inputs * shape.outputs;
  for (Index first = 0; first < outputs;) {
    const Index vectors = next_block(divide_up(outputs - first, width<T>), most_vectors<T>);
    const Index stride = vectors * width<T>;
    const Index end = std::min(outputs, first + stride);
    for (Index output = first; output < end; output += width<T>) {
      transpose_outputs(dy + output * lanes, std::min(width<T>, end - output), lanes,
                        scratch + (output - first), stride, bias_total + output);
    }
    multiply_panel<T>({.depth = lanes,
                       .left_row_stride = lanes,
                       .left_depth_stride = 1,
                       .right_stride = stride,
                       .out_stride = shape.outputs,
                       .last_count = end - first - (stride - width<T>),
                       .add = true},
                      shape.inputs, vectors, x, scratch, nullptr, total + first);
    first = end;
  }
}

template <class T>
Index dense_scratch(const Dense& /*shape*/, Index lanes) {
  return lanes * most_vectors<T> * width<T>;
}

template <class T>
void install(Table<T>& table) {
  table.dense = dense<T>;
  table.dense_input_gradient = dense_input_gradient<T>;
  table.dense_parameter_gradient = dense_parameter_gradient<T>;
  table.dense_scratch = dense_scratch<T>;
}

}  // namespace

void install_dense(Tables& tables) {
  install(tables.float32);
  install(tables.float64);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
