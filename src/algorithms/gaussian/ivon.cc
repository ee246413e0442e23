#include "algorithms/gaussian/ivon.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/schedule.h"
#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

/// The extras that follow the optimiser's own.
template <class T>
struct OnlineGaussian {
  static constexpr std::size_t extra_count = 6;

  explicit OnlineGaussian(State<T>& state)
      : size(state.size()),
        precision(state.extras.end()[-1].data()),
        root(state.extras.end()[-2].data()),
        momentum(state.extras.end()[-3].data()),
        noise(state.extras.end()[-4].data()),
        point(state.extras.end()[-5].data()),
        reach(state.extras.end()[-6].data()) {}

  Index size;
  T* precision;  ///< P
  T* root;       ///< Of P.
  T* momentum;
  T* noise;  ///< z
  T* point;
  T* reach;  ///< The longest that a whole step of Newton's may be.

  /// A batch's squared gradient is about `batches` times the Fisher information.
  void add_fisher(const T* gradient, double batches, Index count) const {
    const T share = 1 / static_cast<T>(count);
    const auto weight = static_cast<T>(1 / batches);
    for (Index i = 0; i < size; ++i) {
      precision[i] += share * (weight * gradient[i] * gradient[i] - precision[i]);
    }
  }

  /// Too wide a start is not safe, so it is as narrow as there is time to recover from. Until now
  /// `reach` has held the priors' scales.
  void start(const T* mean, double forgotten) const {
    const auto narrowing = static_cast<T>(std::clamp(std::exp(forgotten / 6), 10.0, 1e7));
    for (Index i = 0; i < size; ++i) {
      const T widest = std::min(reach[i], T{1}) / narrowing;
      precision[i] += 1 / (widest * widest);
      reach[i] = std::max(reach[i], std::abs(mean[i])) / 10;
    }
  }

  void draw(Key key, double temperature, const T* mean, T* out) const {
    const kernels::Table<T>& table = kernels::table<T>();
    table.unary[static_cast<std::size_t>(kernels::Unary::sqrt)](precision, root, size);
    table.normal(key, noise, size);
    const auto width = static_cast<T>(std::sqrt(temperature));
    for (Index i = 0; i < size; ++i) out[i] = mean[i] + width * noise[i] / root[i];
  }

  /// The momentum does not depend on this step's noise, so taking it off the gradient leaves the
  /// estimate unbiased. With x = rho (a / P - 1), the rule is P *= 1 + x + x^2 / 2. It uses up the
  /// noise.
  void learn_precision(const T* gradient, double rho, double temperature) const {
    const auto gain = static_cast<T>(rho / std::sqrt(temperature));
    const auto decay = static_cast<T>(rho);
    for (Index i = 0; i < size; ++i) {
      const T x = gain * (momentum[i] - gradient[i]) * noise[i] / root[i] - decay;
      noise[i] = std::min(std::max(x, T{-1}), T{1});
    }
    for (Index i = 0; i < size; ++i) precision[i] *= 1 + noise[i] + noise[i] * noise[i] / 2;
  }

  void learn_mean(const T* gradient, double rate, T* mean) const {
    const auto step = static_cast<T>(rate);
    for (Index i = 0; i < size; ++i) {
      momentum[i] += T{0.1} * (gradient[i] - momentum[i]);
      const T limit = reach[i];
      const T newton = momentum[i] / precision[i];
      mean[i] += step * std::min(std::max(newton, -limit), limit);
    }
  }
};

}  // namespace

template <class T>
void Ivon::init(State<T>& state, const Target<T>& target) const {
  optimiser.init(state, target);
  state.extras.resize(state.extras.size() + OnlineGaussian<T>::extra_count,
                      AlignedVector<T>(state.size(), 0));
  std::ranges::copy(target.prior_scales(), OnlineGaussian<T>(state).reach);
  state.scalars.push_back(0);  // 1 once the Gaussian has started.
}

template <class T>
Density Ivon::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  const OnlineGaussian<T> gaussian(state);
  const double batches =
      target.rows() / static_cast<double>(std::max<Index>(std::ssize(context.batch), 1));
  if (context.index < warmup) {
    const Density density = optimiser.step(state, target, context);
    const Index count = stops_early ? std::min<Index>(context.index / 8, 200) + 1
                                    : context.index - std::max<Index>(warmup / 2, warmup - 200) + 1;
    if (count > 0) gaussian.add_fisher(state.gradient.data(), batches, count);
    return density;
  }
  if (std::exchange(state.scalars.back(), 1) == 0) {
    gaussian.start(state.position.data(), forgotten(batches));
  }

  const Key key = context.key.with("draw");
  if (context.index >= first_draw) {
    if (context.index == first_draw) std::ranges::copy(state.position, gaussian.point);
    gaussian.draw(key, temperature, gaussian.point, state.position.data());
    return target.gradient(state.position, context, {});
  }
  gaussian.draw(key, temperature, state.position.data(), gaussian.point);
  const Density density =
      target.gradient({gaussian.point, state.position.size()}, context, state.gradient);

  const Schedule schedule{Schedule::Kind::cosine, first_draw - warmup};
  const double decay = schedule.at(context.index - warmup);
  gaussian.learn_precision(state.gradient.data(), rho(batches) * decay, temperature);
  gaussian.learn_mean(state.gradient.data(), rate * decay, state.position.data());
  return density;
}

template void Ivon::init(State<float>&, const Target<float>&) const;
template void Ivon::init(State<double>&, const Target<double>&) const;
template Density Ivon::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Ivon::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
