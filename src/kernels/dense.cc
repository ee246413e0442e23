// Dense layers. One matrix product serves the forward pass and both gradients.

#define HWY_TARGET_INCLUDE "kernels/dense.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/block-inl.h"
#include "kernels/dense_row-inl.h"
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

/// out[i][j] = addend[i][j] + sum over k < depth of left[i][k] * right[k][j], with j across the
/// lanes.
template <class T>
struct Product {
  Index depth;
  Index left_row_stride;
  Index left_depth_stride;
  Index right_stride;
  Index out_stride;
  Index left_ahead = 0;         ///< From an element of `left` to one that a later block will want.
  Index last_count = width<T>;  ///< Elements of `out` in a block's last vector. Not with a gate.
  T* out;
  const T* addend = nullptr;  ///< Laid out as `out`, which it may be.
  const T* gate = nullptr;    ///< Likewise. Where it is not positive, the result is 0.
  bool relu = false;
};

/// Adds a block of a matrix to the sums.
template <class T, int rows, int vectors, class Extent>
HWY_INLINE void add_from(Block<T, rows, vectors>& sums, const T* block, Index stride, Extent last) {
  DUBITO_UNROLL
  for (int row = 0; row < rows; ++row, block += stride) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      const T* from = block + j * width<T>;
      sums[row][j] = hn::Add(sums[row][j], j + 1 < vectors ? load(from) : last.read(from));
    }
  }
}

template <class T, int rows, int vectors>
HWY_INLINE void pass_gate(Block<T, rows, vectors>& sums, const T* gate, Index stride) {
  DUBITO_UNROLL
  for (int row = 0; row < rows; ++row, gate += stride) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      sums[row][j] =
          hn::IfThenZeroElse(hn::Le(load(gate + j * width<T>), zeros<T>()), sums[row][j]);
    }
  }
}

/// The block starts at element `at` of the result.
template <class T, int rows, int vectors>
HWY_NOINLINE void multiply_block(const Product<T>& product, const T* left, const T* right,
                                 const T* bias, Index at) {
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
  if (product.addend != nullptr)
    add_from<T, rows, vectors>(sums, product.addend + at, stride, last);
  if (product.gate != nullptr) pass_gate<T, rows, vectors>(sums, product.gate + at, stride);
  if (product.relu) {
    DUBITO_UNROLL
    for (int i = 0; i < rows * vectors; ++i) {
      sums[i / vectors][i % vectors] = relu(sums[i / vectors][i % vectors]);
    }
  }
  // Masked stores are free with AVX-512, but slow on some processors without it.
  const bool masked = is_avx512 || product.last_count < width<T>;
  T* out = product.out + at;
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
                                 const T* left, const T* right, const T* bias, Index at) {
  with_constant<most_vectors<T>>(vectors, [&](auto panel) HWY_ATTR {
    constexpr int panel_vectors = decltype(panel)::value;
    for_each_block<most_rows<T>(panel_vectors)>(rows, [&](Index row, auto size) HWY_ATTR {
      multiply_block<T, decltype(size)::value, panel_vectors>(
          product, left + row * product.left_row_stride, right,
          bias == nullptr ? nullptr : bias + row, at + row * product.out_stride);
    });
  });
}

/// The entries of `count` that fall to the shape's share, which starts at a multiple of `unit`.
std::pair<Index, Index> own_share(const Dense& shape, Index count, Index unit) {
  if (shape.shares == 1) return {0, count};
  const auto start = [&](Index share) {
    return std::min(count, divide_up(count, unit) * share / shape.shares * unit);
  };
  return {start(shape.share), start(shape.share + 1)};
}

/// Some rows of the tile out [rows][lane] = weights [rows][depth] * in [depth][lane] + bias.
template <class T>
void multiply_tile(const Product<T>& whole, std::pair<Index, Index> rows, const T* weights,
                   const T* in, const T* bias) {
  // A slab of `in` stays in the first-level cache while every row of the weights passes over it.
  constexpr Index slab_bytes = 20'480;
  const Index lanes = whole.out_stride;
  const auto lane_bytes = static_cast<std::uint32_t>(lanes * sizeof(T));
  const Index slab = std::max<Index>(32, std::uint32_t{slab_bytes} / lane_bytes);
  const auto [first, end] = rows;
  weights += first * whole.left_row_stride;
  if (bias != nullptr) bias += first;
  Product<T> product = whole;
  Index k = 0;
  do {
    product.depth = next_block(whole.depth - k, slab);
    const bool last = k + product.depth == whole.depth;
    product.relu = last && whole.relu;
    product.gate = last ? whole.gate : nullptr;
    for (Index lane = 0; lane < lanes;) {
      const Index vectors = next_block((lanes - lane) / width<T>, most_vectors<T>);
      multiply_panel(product, end - first, vectors, weights + k * whole.left_depth_stride,
                     in + k * lanes + lane, k == 0 ? bias : nullptr, first * lanes + lane);
      lane += vectors * width<T>;
    }
    product.addend = whole.out;
    k += product.depth;
  } while (k < whole.depth);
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

/// total[i * outputs] += the dot product of dy with feature i of x.
template <class T, int count>
HWY_INLINE void add_dots(const Dense& shape, const T* x, const T* dy, T* total, Index lanes) {
  Block<T, count, 1> sums;
  fill_rows<T, count, 1>(sums, nullptr);
  for (const T* end = dy + lanes; dy != end; dy += width<T>, x += width<T>) {
    add_outer_product<T, count, 1>(
        sums, [&](int i) HWY_ATTR { return load(x + i * lanes); },
        [&](int /*column*/) HWY_ATTR { return load(dy); });
  }
  std::array<T, width<T>> dots;
  store(lane_sums<T, count>([&](int i) HWY_ATTR { return sums[i][0]; }), dots.data());
  const Index stride = shape.outputs;
  const bool starts_sum = shape.starts_sum;
  DUBITO_UNROLL
  for (int i = 0; i < count; ++i) {
    total[i * stride] = starts_sum ? dots[i] : total[i * stride] + dots[i];
  }
}

/// The parameter gradient of one output, without a transpose.
template <class T>
HWY_NOINLINE void add_output_column(const Dense& shape, const T* x, const T* dy, T* total,
                                    Index lanes) {
  constexpr int group = std::min<int>(width<T>, 8);
  const Index stride = shape.outputs;
  Index input = 0;
  for (; input + group <= shape.inputs; input += group) {
    add_dots<T, group>(shape, x + input * lanes, dy, total + input * stride, lanes);
  }
  for (; input < shape.inputs; ++input) {
    add_dots<T, 1>(shape, x + input * lanes, dy, total + input * stride, lanes);
  }
  Vector<T> sum = zeros<T>();
  for (Index lane = 0; lane < lanes; lane += width<T>) sum = hn::Add(sum, load(dy + lane));
  total[shape.inputs * shape.outputs] += lane_sum<T>(sum);
}

template <class T>
void dense(const Dense& shape, const T* x, const T* weights, const T* bias, const T* addend, T* y,
           Index lanes) {
  if (lanes == 1) {
    if (shape.share == 0) dense_of_row(shape, x, weights, bias, addend, y);
    return;
  }
  multiply_tile<T>({.depth = shape.inputs,
                    .left_row_stride = 1,
                    .left_depth_stride = shape.outputs,
                    .right_stride = lanes,
                    .out_stride = lanes,
                    .left_ahead = 2 * cache_line / sizeof(T),
                    .out = y,
                    .addend = addend,
                    .relu = shape.relu},
                   own_share(shape, shape.outputs, lane_multiple), weights, x, bias);
}

template <class T>
void dense_input_gradient(const Dense& shape, const T* dy, const T* weights, const T* gate, T* dx,
                          Index lanes) {
  multiply_tile<T>({.depth = shape.outputs,
                    .left_row_stride = shape.outputs,
                    .left_depth_stride = 1,
                    .right_stride = lanes,
                    .out_stride = lanes,
                    .out = dx,
                    .gate = gate},
                   own_share(shape, shape.inputs, 1), weights, dy, nullptr);
}

/// Here the outputs go across the lanes and the tile's rows are the depth, so dy is transposed.
template <class T>
void dense_parameter_gradient(const Dense& shape, const T* x, const T* dy, T* total, T* scratch,
                              Index lanes) {
  const auto [own_first, own_end] = own_share(shape, shape.outputs, most_vectors<T> * width<T>);
  T* bias_total = total + shape.inputs * shape.outputs;
  if (shape.starts_sum) std::fill(bias_total + own_first, bias_total + own_end, T{0});

  // For each input, a nearly empty last vector costs `lanes` products, and one output alone about
  // as much as 2 * lanes / width + 8.
  const Index left_over = (own_end - own_first) % width<T>;
  const bool separately = left_over * (2 * lanes / width<T> + 8) < lanes;
  const Index outputs = separately ? own_end - left_over : own_end;
  for (Index output = outputs; output < own_end; ++output) {
    add_output_column(shape, x, dy + output * lanes, total + output, lanes);
  }

  for (Index first = own_first; first < outputs;) {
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
                       .out = total,
                       .addend = shape.starts_sum ? nullptr : total},
                      shape.inputs, vectors, x, scratch, nullptr, first);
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
