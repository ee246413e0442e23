// A dense layer on one row, with the outputs across the lanes. Each weight is used once, so this
// goes as fast as memory delivers them.

#if defined(DUBITO_KERNELS_DENSE_ROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_DENSE_ROW_INL_H
#undef DUBITO_KERNELS_DENSE_ROW_INL_H
#else
#define DUBITO_KERNELS_DENSE_ROW_INL_H
#endif

#include "kernels/block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

/// The outputs fill so many vectors.
template <class T, int vectors>
HWY_NOINLINE void multiply_row(const Dense& shape, const T* x, const T* weights, const T* bias,
                               const T* addend, T* y) {
  // Far enough to cover memory's latency. The next draw's weights follow this one's.
  constexpr Index ahead = 4'096 / sizeof(T);
  const Part<T> last(shape.outputs - (vectors - 1) * width<T>);
  const auto read = [&](const T* line, int j) HWY_ATTR {
    const T* from = line + j * width<T>;
    return j + 1 < vectors ? load(from) : last.read(from);
  };
  Vectors<T, vectors> sums;
  DUBITO_UNROLL
  for (int j = 0; j < vectors; ++j) sums[j] = bias == nullptr ? zeros<T>() : read(bias, j);
  for (const T* end = x + shape.inputs; x != end; ++x, weights += shape.outputs) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      if (j * width<T> * sizeof(T) % cache_line == 0) prefetch(weights, ahead + j * width<T>);
      sums[j] = hn::MulAdd(splat(*x), read(weights, j), sums[j]);
    }
  }
  DUBITO_UNROLL
  for (int j = 0; j < vectors; ++j) {
    if (addend != nullptr) sums[j] = hn::Add(sums[j], read(addend, j));
    if (shape.relu) sums[j] = relu(sums[j]);
    if (j + 1 < vectors) store(sums[j], y + j * width<T>);
  }
  last.write(sums[vectors - 1], y + (vectors - 1) * width<T>);
}

/// Weights too wide for the registers are read as they lie, some lines at once, and add to `y`.
template <class T>
void multiply_wide_row(const Dense& shape, const T* x, const T* weights, const T* bias,
                       const T* addend, T* y) {
  const Index outputs = shape.outputs;
  for_each_vector<T>(outputs, [&](Index i, auto extent) HWY_ATTR {
    const Vector<T> start = bias == nullptr ? zeros<T>() : extent.read(bias + i);
    extent.write(addend == nullptr ? start : hn::Add(start, extent.read(addend + i)), y + i);
  });
  for_each_block<4>(shape.inputs, [&](Index first, auto size) HWY_ATTR {
    constexpr int lines = decltype(size)::value;
    Vectors<T, lines> factors;
    for (int k = 0; k < lines; ++k) factors[k] = splat(x[first + k]);
    const bool rectifies = shape.relu && first + lines == shape.inputs;
    for_each_vector<T>(outputs, [&](Index i, auto extent) HWY_ATTR {
      Vector<T> sum = extent.read(y + i);
      DUBITO_UNROLL
      for (int k = 0; k < lines; ++k) {
        const T* weight = weights + (first + k) * outputs + i;
        prefetch(weight, lines * outputs);
        sum = hn::MulAdd(factors[k], extent.read(weight), sum);
      }
      extent.write(rectifies ? relu(sum) : sum, y + i);
    });
  });
}

/// One vector of outputs has several sums, so that no product waits for the one before.
template <class T>
void multiply_narrow_row(const Dense& shape, const T* x, const T* weights, const T* bias,
                         const T* addend, T* y) {
  constexpr int parts = 4;
  const Part<T> line(shape.outputs);
  Vectors<T, parts> sums;
  sums.fill(zeros<T>());
  if (bias != nullptr) sums[0] = line.read(bias);
  if (addend != nullptr) sums[1] = line.read(addend);
  const auto add = [&](Index input, Vector<T>& sum) HWY_ATTR {
    sum = hn::MulAdd(splat(x[input]), line.read(weights + input * shape.outputs), sum);
  };
  Index input = 0;
  for (; input + parts <= shape.inputs; input += parts) {
    DUBITO_UNROLL
    for (int k = 0; k < parts; ++k) {
      prefetch(weights + (input + k) * shape.outputs, 4'096 / sizeof(T));
      add(input + k, sums[k]);
    }
  }
  for (; input < shape.inputs; ++input) add(input, sums[0]);
  const Vector<T> sum = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
  line.write(shape.relu ? relu(sum) : sum, y);
}

template <class T>
void dense_of_row(const Dense& shape, const T* x, const T* weights, const T* bias, const T* addend,
                  T* y) {
  constexpr int most_vectors = is_avx && std::is_same_v<T, float> ? 8 : 4;
  const Index vectors = divide_up(shape.outputs, width<T>);
  if (vectors == 1) return multiply_narrow_row(shape, x, weights, bias, addend, y);
  if (vectors > most_vectors) return multiply_wide_row(shape, x, weights, bias, addend, y);
  with_constant<most_vectors>(vectors, [&](auto size) HWY_ATTR {
    multiply_row<T, decltype(size)::value>(shape, x, weights, bias, addend, y);
  });
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
