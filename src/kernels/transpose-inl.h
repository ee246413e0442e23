// Moves across the lanes of vectors: transposes, and the sums of many vectors at once.

#if defined(DUBITO_KERNELS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_TRANSPOSE_INL_H
#undef DUBITO_KERNELS_TRANSPOSE_INL_H
#else
#define DUBITO_KERNELS_TRANSPOSE_INL_H
#endif

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

// ConcatEven and ConcatOdd are left unqualified because the one-lane target has neither.

/// Transposes a square. Each round rotates the bits of an element's position by one.
template <class T>
HWY_INLINE void transpose(Vectors<T, width<T>>& square) {
  if constexpr (width<T> > 1) {
    constexpr int half = width<T> / 2;
    constexpr int rounds = std::countr_zero(unsigned{width<T>});
    DUBITO_UNROLL
    for (int round = 0; round < rounds; ++round) {
      Vectors<T, width<T>> next;
      DUBITO_UNROLL
      for (Index i = 0; i < half; ++i) {
        next[i] = ConcatEven(Tag<T>(), square[2 * i + 1], square[2 * i]);
        next[half + i] = ConcatOdd(Tag<T>(), square[2 * i + 1], square[2 * i]);
      }
      DUBITO_UNROLL
      for (Index i = 0; i < width<T>; ++i) square[i] = next[i];
    }
  }
}

/// Lane i is the sum of the lanes of vector_at(first + i), for first + i < count. The other lanes
/// mean nothing. This takes about three operations a vector, where SumOfLanes takes eight.
template <class T, int count, int first = 0, int span = width<T>, class VectorAt>
HWY_INLINE Vector<T> lane_sums(const VectorAt& vector_at) {
  if constexpr (span == 1) {
    return vector_at(first);
  } else {
    const Vector<T> low = lane_sums<T, count, first, span / 2>(vector_at);
    Vector<T> high = low;
    if constexpr (first + span / 2 < count) {
      high = lane_sums<T, count, first + span / 2, span / 2>(vector_at);
    }
    return hn::Add(ConcatEven(Tag<T>(), high, low), ConcatOdd(Tag<T>(), high, low));
  }
}

/// The same for any number of vectors. `to` has room for `count` rounded up to whole vectors.
template <class T, int count, int first = 0, class VectorAt>
HWY_INLINE void store_lane_sums(const VectorAt& vector_at, T* to) {
  if constexpr (first < count) {
    store(lane_sums<T, count, first>(vector_at), to + first);
    store_lane_sums<T, count, first + width<T>>(vector_at, to);
  }
}

template <class T>
HWY_INLINE T lane_sum(Vector<T> value) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), value));
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
