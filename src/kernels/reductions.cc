// Sums and maxima. The order of the additions depends on the sizes alone.

#define HWY_TARGET_INCLUDE "kernels/reductions.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

/// The sum of term(x[i]). No sum in T has more than about 20 roundings.
template <class T, class Term>
HWY_INLINE double sum_terms(const T* x, Index count, const Term& term) {
  constexpr int chains = 4;
  constexpr Index stride = chains * width<T>;
  constexpr Index block = 16 * stride;
  double total = 0;
  for (Index first = 0; first < count; first += block) {
    const Index end = std::min(count, first + block);
    Vectors<T, chains> sums{zeros<T>(), zeros<T>(), zeros<T>(), zeros<T>()};
    Index i = first;
    for (; i + stride <= end; i += stride) {
      DUBITO_UNROLL
      for (int chain = 0; chain < chains; ++chain) {
        sums[chain] = hn::Add(sums[chain], term(load(x + i + chain * width<T>)));
      }
    }
    for_each_vector<T>(end - i, [&](Index j, auto extent) HWY_ATTR {
      sums[0] = hn::Add(sums[0], extent.keep(term(extent.read(x + i + j)), zeros<T>()));
    });
    total += lane_sum<T>(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  }
  return total;
}

template <class T>
double sum(const T* x, Index count) {
  return sum_terms(x, count, [](Vector<T> value) HWY_ATTR { return value; });
}

template <class T>
double squared_distance(const T* x, T centre, Index count) {
  return sum_terms(x, count, [centre](Vector<T> value) HWY_ATTR {
    const Vector<T> difference = hn::Sub(value, splat(centre));
    return hn::Mul(difference, difference);
  });
}

template <class T>
T largest(const T* x, Index count) {
  const Vector<T> lowest = splat(-std::numeric_limits<T>::infinity());
  Vector<T> best = lowest;
  for_each_vector<T>(count, [&](Index i, auto extent) HWY_ATTR {
    best = maximum(extent.keep(extent.read(x + i), lowest), best);
  });
  if (!hn::AllFalse(Tag<T>(), hn::IsNaN(best))) return std::numeric_limits<T>::quiet_NaN();
  // Not MaxOfLanes, whose portable form turns -infinity into the lowest finite number.
  std::array<T, width<T>> lanes;
  store(best, lanes.data());
  return *std::max_element(lanes.begin(), lanes.end());
}

/// x [count][inner] to out [inner].
template <class T, Reduction reduction>
HWY_INLINE void reduce_columns(const T* x, T* out, Index count, Index inner) {
  constexpr bool is_sum = reduction == Reduction::sum;
  // Long sums go by blocks: that rounds less, and a block's cache lines serve the next column.
  constexpr Index block = 64;
  const Vector<T> identity = splat<T>(is_sum ? 0 : -std::numeric_limits<T>::infinity());
  const auto combine = [](Vector<T> value, Vector<T> so_far) HWY_ATTR {
    return is_sum ? hn::Add(value, so_far) : maximum(value, so_far);
  };
  for (Index first = 0; first == 0 || first < count; first += block) {
    const Index end = std::min(count, first + block);
    for_each_vector<T>(inner, [&](Index i, auto extent) HWY_ATTR {
      Vector<T> result = identity;
      for (Index row = first; row < end; ++row) {
        result = combine(extent.read(x + row * inner + i), result);
      }
      extent.write(first == 0 ? result : combine(extent.read(out + i), result), out + i);
    });
  }
}

template <class T>
void reduce(Reduction reduction, const T* x, T* out, Index outer, Index count, Index inner) {
  for (Index i = 0; i < outer; ++i, x += count * inner, out += inner) {
    if (inner == 1) {
      *out = reduction == Reduction::sum ? static_cast<T>(sum(x, count)) : largest(x, count);
    } else if (reduction == Reduction::sum) {
      reduce_columns<T, Reduction::sum>(x, out, count, inner);
    } else {
      reduce_columns<T, Reduction::max>(x, out, count, inner);
    }
  }
}

template <class T>
void add_lanes(const T* tile, T* total, Index features, Index rows, Index lanes) {
  for (Index feature = 0; feature < features; ++feature, tile += lanes) {
    Vector<T> sums = zeros<T>();
    for_each_vector<T>(
        rows, [&](Index i, auto extent) HWY_ATTR { sums = hn::Add(sums, extent.read(tile + i)); });
    total[feature] += lane_sum<T>(sums);
  }
}

template <class T>
void install(Table<T>& table) {
  table.reduce = reduce<T>;
  table.add_lanes = add_lanes<T>;
  table.sum = sum<T>;
  table.squared_distance = squared_distance<T>;
}

}  // namespace

void install_reductions(Tables& tables) {
  install(tables.float32);
  install(tables.float64);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
