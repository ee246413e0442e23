// Vectors of the current target, and loops over arrays whose length they do not divide.

#if defined(DUBITO_KERNELS_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_VECTOR_INL_H
#undef DUBITO_KERNELS_VECTOR_INL_H
#else
#define DUBITO_KERNELS_VECTOR_INL_H
#endif

#include "kernels/targets.h"
// The choice of targets has to precede Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T, int count>
using Vectors = std::array<Vector<T>, static_cast<std::size_t>(count)>;

/// Elements in a vector. It divides lane_multiple.
template <class T>
inline constexpr Index width = hn::MaxLanes(Tag<T>());

inline constexpr bool is_avx512 = HWY_TARGET == HWY_AVX3;
inline constexpr bool is_avx = is_avx512 || HWY_TARGET == HWY_AVX2;

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vector<T> zeros() {
  return hn::Zero(Tag<T>());
}

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}

/// Asks for from[ahead] in the second-level cache. It need not exist.
template <class T>
HWY_INLINE void prefetch(const T* from, Index ahead) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(from) + ahead * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
}

/// The extent of a whole vector. Code written for an extent serves the end of an array too.
template <class T>
struct Whole {
  static HWY_INLINE Vector<T> read(const T* from) { return load(from); }
  static HWY_INLINE void write(Vector<T> value, T* to) { store(value, to); }
  static HWY_INLINE Vector<T> keep(Vector<T> value, Vector<T> /*spare*/) { return value; }
};

/// The extent of the first `count` elements of a vector. The others read as zero.
template <class T>
class Part {
 public:
  HWY_INLINE explicit Part(Index count)
      : mask_(hn::FirstN(Tag<T>(), static_cast<std::size_t>(count))), count_(count) {}

  HWY_INLINE Vector<T> read(const T* from) const {
    if constexpr (is_avx) {
      return hn::MaskedLoad(mask_, Tag<T>(), from);
    } else {
      // Elsewhere MaskedLoad reads the whole vector.
      std::array<T, width<T>> copy{};
      for (Index i = 0; i < std::min(count_, width<T>); ++i) copy[i] = from[i];
      return load(copy.data());
    }
  }

  HWY_INLINE void write(Vector<T> value, T* to) const {
    if constexpr (is_avx) {
      hn::BlendedStore(value, mask_, Tag<T>(), to);
    } else {
      std::array<T, width<T>> copy;
      store(value, copy.data());
      for (Index i = 0; i < std::min(count_, width<T>); ++i) to[i] = copy[i];
    }
  }

  /// `value` within the extent, and `spare` beyond it.
  [[nodiscard]] HWY_INLINE Vector<T> keep(Vector<T> value, Vector<T> spare) const {
    return hn::IfThenElse(mask_, value, spare);
  }

 private:
  hn::Mask<Tag<T>> mask_;
  Index count_;
};

/// Calls body(position, extent) for each vector of an array.
template <class T, class Body>
HWY_INLINE void for_each_vector(Index count, Body body) {
  Index i = 0;
  for (; i + width<T> <= count; i += width<T>) body(i, Whole<T>());
  if constexpr (width<T> > 1) {
    if (i < count) body(i, Part<T>(count - i));
  }
}

/// A vector from as many bytes.
template <class T>
HWY_INLINE Vector<T> load_bytes(const std::uint8_t* from) {
  const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, Tag<T>>(), from);
  const auto integers = hn::PromoteTo(hn::Rebind<std::int32_t, Tag<T>>(), bytes);
  if constexpr (std::is_same_v<T, float>) {
    return hn::ConvertTo(Tag<T>(), integers);
  } else {
    return hn::PromoteTo(Tag<T>(), integers);
  }
}

/// The larger, or NaN if either is. Highway's Max leaves that to the target: x86 returns `b`.
template <class V>
HWY_INLINE V maximum(V a, V b) {
  if constexpr (is_avx) {
    return hn::IfThenElse(hn::IsNaN(a), a, hn::Max(a, b));
  } else {
    return hn::IfThenElse(hn::Or(hn::IsNaN(a), hn::Gt(a, b)), a, b);
  }
}

/// max(x, 0), keeping NaN.
template <class V>
HWY_INLINE V relu(V x) {
  const V zero = hn::Zero(hn::DFromV<V>());
  if constexpr (is_avx) {
    return hn::Max(zero, x);
  } else {
    return hn::IfThenZeroElse(hn::Lt(x, zero), x);
  }
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
