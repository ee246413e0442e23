// Noise, and the steps of the samplers and optimisers.

#define HWY_TARGET_INCLUDE "kernels/updates.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/noise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Vector<T> widened(const float* from) {
  if constexpr (std::is_same_v<T, float>) {
    return load(from);
  } else {
    return hn::PromoteTo(Tag<T>(), hn::LoadU(hn::Rebind<float, Tag<T>>(), from));
  }
}

/// Calls body(position, extent, scale * noise) for each vector. A scale of zero makes no noise.
template <class T, class Body>
HWY_INLINE void for_each_noisy_vector(Key key, double scale, Index count, const Body& body) {
  // Short enough that the processor overlaps making one batch with using the last.
  constexpr Index batch = 4 * noise_unit;
  const RoundKeys keys(key);
  const Vector<T> factor = splat(static_cast<T>(scale));
  HWY_ALIGN std::array<float, batch> noise;
  if (scale == 0) noise.fill(0);
  for (Index first = 0; first < count; first += batch) {
    const Index size = std::min(batch, count - first);
    if (scale != 0) make_noise(keys, first, round_up(size, noise_unit), noise.data());
    for_each_vector<T>(size, [&](Index i, auto extent) HWY_ATTR {
      body(first + i, extent, hn::Mul(factor, widened<T>(noise.data() + i)));
    });
  }
}

template <class T>
HWY_INLINE Vector<T> constant(double value) {
  return splat(static_cast<T>(value));
}

/// memory * average + (1 - memory) * value.
template <class T>
class MovingAverage {
 public:
  HWY_INLINE explicit MovingAverage(double memory)
      : kept_(constant<T>(memory)), added_(constant<T>(1 - memory)) {}

  HWY_INLINE Vector<T> operator()(Vector<T> average, Vector<T> value) const {
    return hn::MulAdd(kept_, average, hn::Mul(added_, value));
  }

 private:
  Vector<T> kept_;
  Vector<T> added_;
};

template <class T>
void normal(Key key, T* out, Index count) {
  for_each_noisy_vector<T>(key, 1, count, [&](Index i, auto extent, Vector<T> noise) HWY_ATTR {
    extent.write(noise, out + i);
  });
}

template <class T>
void langevin(const LangevinStep& step, Key key, const T* gradient, T* position, Index count) {
  const Vector<T> drift = constant<T>(step.drift);
  for_each_noisy_vector<T>(
      key, step.noise, count, [&](Index i, auto extent, Vector<T> noise) HWY_ATTR {
        const Vector<T> change = hn::MulAdd(drift, extent.read(gradient + i), noise);
        extent.write(hn::Add(extent.read(position + i), change), position + i);
      });
}

/// p = decay * p + size * gradient + noise;  theta += size * p.
template <class T, class Extent>
HWY_INLINE void push(Extent extent, Vector<T> decay, Vector<T> size, Vector<T> gradient,
                     Vector<T> noise, T* momentum, T* position) {
  const Vector<T> next =
      hn::MulAdd(decay, extent.read(momentum), hn::MulAdd(size, gradient, noise));
  extent.write(next, momentum);
  extent.write(hn::MulAdd(size, next, extent.read(position)), position);
}

template <class T>
void with_momentum(const MomentumStep& step, Key key, const T* gradient, T* momentum, T* position,
                   Index count) {
  const Vector<T> decay = constant<T>(step.decay);
  const Vector<T> size = constant<T>(step.step);
  for_each_noisy_vector<T>(
      key, step.noise, count, [&](Index i, auto extent, Vector<T> noise) HWY_ATTR {
        push(extent, decay, size, extent.read(gradient + i), noise, momentum + i, position + i);
      });
}

template <class T>
void adaptive(const AdaptiveStep& step, Key key, const T* gradient,
              Preconditioner<T> preconditioner, T* momentum, T* position, Index count) {
  const Vector<T> decay = constant<T>(step.momentum.decay);
  const Vector<T> size = constant<T>(step.momentum.step);
  const Vector<T> gradient_scale = constant<T>(step.gradient_scale);
  const Vector<T> correction = constant<T>(step.correction);
  const Vector<T> guard = constant<T>(step.guard);
  const MovingAverage<T> average(step.memory);
  const bool adapt = step.adapt;
  for_each_noisy_vector<T>(
      key, step.momentum.noise, count, [&](Index i, auto extent, Vector<T> noise) HWY_ATTR {
        const Vector<T> slope = extent.read(gradient + i);
        const Vector<T> scaled = hn::Mul(gradient_scale, slope);
        Vector<T> diagonal;
        if (adapt) {
          T* mean_square = preconditioner.mean_square + i;
          const Vector<T> next = average(extent.read(mean_square), hn::Mul(scaled, scaled));
          extent.write(next, mean_square);
          diagonal =
              hn::Add(hn::Sqrt(hn::Mul(correction, next)), extent.read(preconditioner.floor + i));
        } else {
          diagonal = extent.read(preconditioner.diagonal + i);
        }
        diagonal = maximum(diagonal, hn::Mul(guard, hn::Abs(scaled)));
        extent.write(diagonal, preconditioner.diagonal + i);
        push(extent, decay, hn::Div(size, hn::Sqrt(diagonal)), slope, noise, momentum + i,
             position + i);
      });
}

template <class T>
void adam(const AdamStep& step, const T* gradient, T* mean, T* mean_square, T* position,
          Index count) {
  const MovingAverage<T> average(step.mean_memory);
  const MovingAverage<T> square_average(step.square_memory);
  const Vector<T> size = constant<T>(step.step);
  const Vector<T> correction = constant<T>(step.correction);
  const Vector<T> epsilon = constant<T>(step.epsilon);
  for_each_vector<T>(count, [&](Index i, auto extent) HWY_ATTR {
    const Vector<T> slope = extent.read(gradient + i);
    const Vector<T> first = average(extent.read(mean + i), slope);
    const Vector<T> second = square_average(extent.read(mean_square + i), hn::Mul(slope, slope));
    extent.write(first, mean + i);
    extent.write(second, mean_square + i);
    const Vector<T> scale = hn::Add(hn::Sqrt(hn::Mul(correction, second)), epsilon);
    extent.write(hn::MulAdd(size, hn::Div(first, scale), extent.read(position + i)), position + i);
  });
}

template <class T>
void install(Table<T>& table) {
  table.normal = normal<T>;
  table.langevin = langevin<T>;
  table.momentum = with_momentum<T>;
  table.adaptive = adaptive<T>;
  table.adam = adam<T>;
}

}  // namespace

void install_updates(Tables& tables) {
  install(tables.float32);
  install(tables.float64);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
