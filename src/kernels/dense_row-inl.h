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

/// The outputs from `first`, as far as so many vectors reach.
template <class T, int vectors>
HWY_NOINLINE void multiply_row(const Dense& shape, const T* x, const T* weights, const T* bias,
                               const T* addend, T* y, Index first) {
  // Far enough to cover memory's latency. The next draw's weights follow this one's.
  constexpr Index ahead = 4'096 / sizeof(T);
  const Part<T> last(std::min(width<T>, shape.outputs - first - (vectors - 1) * width<T>));
  const auto read = [&](const T* line, int j) HWY_ATTR {
    const T* from = line + first + j * width<T>;
    return j + 1 < vectors ? load(from) : last.read(from);
  };
  Vectors<T, vectors> sums;
  DUBITO_UNROLL
  for (int j = 0; j < vectors; ++j) sums[j] = bias == nullptr ? zeros<T>() : read(bias, j);
  for (const T* end = x + shape.inputs; x != end; ++x, weights += shape.outputs) {
    DUBITO_UNROLL
    for (int j = 0; j < vectors; ++j) {
      if (j * width<T> * sizeof(T) % cache_line == 0)
        prefetch(weights + first, ahead + j * width<T>);
      sums[j] = hn::MulAdd(splat(*x), read(weights, j), sums[j]);
    }
  }
  DUBITO_UNROLL
  for (int j = 0; j < vectors; ++j) {
    if (addend != nullptr) sums[j] = hn::Add(sums[j], read(addend, j));
    if (shape.relu) sums[j] = relu(sums[j]);
    if (j + 1 < vectors) store(sums[j], y + first + j * width<T>);
  }
  last.write(sums[vectors - 1], y + first + (vectors - 1) * width<T>);
}

template <class T>
void dense_of_row(const Dense& shape, const T* x, const T* weights, const T* bias, const T* addend,
                  T* y) {
  constexpr int most_vectors = is_avx && std::is_same_v<T, float> ? 8 : 4;
  for_each_block<most_vectors>(divide_up(shape.outputs, width<T>), [&](Index first,
                                                                       auto size) HWY_ATTR {
    multiply_row<T, decltype(size)::value>(shape, x, weights, bias, addend, y, first * width<T>);
  });
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
