// Highway's functions, extended to every argument. Alone they return finite numbers outside
// their ranges, and a diverged chain would look healthy.

#if defined(DUBITO_KERNELS_MATHS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_MATHS_INL_H
#undef DUBITO_KERNELS_MATHS_INL_H
#else
#define DUBITO_KERNELS_MATHS_INL_H
#endif

#include "kernels/vector-inl.h"
// Highway itself has to precede its maths.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T>
HWY_INLINE Vector<T> exponential(Vector<T> x) {
  // The result has overflowed by here, and Highway's scaling by two powers of two still holds.
  const Vector<T> limit = splat<T>(std::is_same_v<T, float> ? 104 : 746);
  const Vector<T> within = hn::IfThenZeroElse(hn::IsNaN(x), hn::Clamp(x, hn::Neg(limit), limit));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Tag<T>(), within));
}

/// `result` where x is positive and finite, and elsewhere what log(x) should be.
template <class T>
HWY_INLINE Vector<T> with_limits_of_log(Vector<T> x, Vector<T> result) {
  result = hn::IfThenElse(hn::Lt(x, splat(infinity<T>)), result, x);
  result = hn::IfThenElse(hn::Eq(x, zeros<T>()), splat(-infinity<T>), result);
  return hn::IfThenElse(hn::Lt(x, zeros<T>()), splat(std::numeric_limits<T>::quiet_NaN()), result);
}

template <class T>
HWY_INLINE Vector<T> logarithm(Vector<T> x) {
  return with_limits_of_log<T>(x, hn::Log(Tag<T>(), hn::Abs(x)));
}

template <class T>
HWY_INLINE Vector<T> log_one_plus(Vector<T> x) {
  return with_limits_of_log<T>(hn::Add(x, splat<T>(1)), hn::Log1p(Tag<T>(), x));
}

template <class T>
HWY_INLINE Vector<T> hyperbolic_tangent(Vector<T> x) {
  const auto is_nan = hn::IsNaN(x);
  return hn::IfThenElse(is_nan, x, hn::Tanh(Tag<T>(), hn::IfThenZeroElse(is_nan, x)));
}

/// 1 / (1 + e^-x), or for negative x the equal e^x / (1 + e^x), so that nothing overflows.
template <class T>
HWY_INLINE Vector<T> sigmoid(Vector<T> x) {
  const Vector<T> one = splat<T>(1);
  const Vector<T> small = exponential<T>(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, zeros<T>()), small, one), hn::Add(one, small));
}

/// log(1 + e^x) = max(x, 0) + log(1 + e^-|x|).
template <class T>
HWY_INLINE Vector<T> softplus(Vector<T> x) {
  return hn::Add(relu(x), hn::Log1p(Tag<T>(), exponential<T>(hn::Neg(hn::Abs(x)))));
}

/// In float32, x P(x^2) / Q(x^2): a minimax fit with a relative error of 2e-8, up to where erf
/// rounds to 1.
template <class T>
HWY_INLINE Vector<T> error_function(Vector<T> x) {
  if constexpr (std::is_same_v<T, double>) {
    std::array<T, width<T>> each;
    store(x, each.data());
    for (T& number : each) number = std::erf(number);
    return load(each.data());
  } else {
    constexpr std::array p{2.04197063e-6F, 2.84808635e-4F, 3.77961029e-3F,
                           0.0527902889F,  0.190783854F,   1.12837915F};
    constexpr std::array q{3.80040752e-5F, 1.165213e-3F, 0.0149974393F,
                           0.114257532F,   0.502410508F, 1.0F};
    const Vector<T> square = hn::Mul(x, x);
    Vector<T> above = splat(p[0]);
    Vector<T> below = splat(q[0]);
    DUBITO_UNROLL
    for (std::size_t i = 1; i < p.size(); ++i) {
      above = hn::MulAdd(above, square, splat(p[i]));
      below = hn::MulAdd(below, square, splat(q[i]));
    }
    return hn::IfThenElse(hn::Gt(hn::Abs(x), splat(3.8F)), hn::CopySign(splat(1.0F), x),
                          hn::Mul(x, hn::Div(above, below)));
  }
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
