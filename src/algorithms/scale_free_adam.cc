#include "algorithms/scale_free_adam.h"

#include <algorithm>
#include <cmath>

namespace dubito::algorithms {
namespace {

enum AdamExtra { means, roots, prior_scales, adam_extras };

/// Near the optimum, mean g^2 is about N/n times the curvature, so this length makes a natural
/// gradient step. Where the gradient all but vanishes, it is a plain one in units of `extent`.
double settling_length(double root, double batches, double extent) {
  const double deviation = batches / root;
  return 30 * std::min(deviation, extent * extent / deviation);
}

}  // namespace

template <class T>
void ScaleFreeAdam::init(State<T>& state, const Target<T>& target) const {
  state.allocate(adam_extras);
  std::ranges::copy(target.prior_scales(), state.extras[prior_scales].begin());
}

template <class T>
Density ScaleFreeAdam::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  const double mean_memory = role == Role::player ? 0 : 0.9;
  const double settling_share = role == Role::player ? 0 : role == Role::mixture ? 0.3 : 1;
  const Density density = target.gradient(state.position, context, state.gradient);
  const auto count = static_cast<double>(context.index + 1);
  const double correction = 1 / (1 - std::pow(mean_memory, count));
  // Gradients fall by many powers of ten on the way in, so early ones must be forgotten soon.
  const double square_share = std::max(1 / count, 1 / (20 + count / 100));
  const double batches =
      target.rows() / static_cast<double>(std::max<Index>(std::ssize(context.batch), 1));
  const double decay = schedule.at(context.index);
  const double starting_length = role == Role::usual ? std::exp(-count / 300) : 1;
  const double travel_share = 3 * std::pow(decay, 4);

  for (Index i = 0; i < state.size(); ++i) {
    const double gradient = state.gradient[i];
    if (role == Role::mixture && gradient == 0) continue;
    T& mean = state.extras[means][i];
    T& root = state.extras[roots][i];  // Of the mean square, which could overflow float32.
    mean = static_cast<T>(mean_memory * mean + (1 - mean_memory) * gradient);
    root = static_cast<T>(
        std::sqrt((1 - square_share) * root * root + square_share * gradient * gradient));
    if (root == 0) continue;
    const double size = std::abs(state.position[i]);
    const double extent = std::max<double>(state.extras[prior_scales][i], size);
    const double settling = settling_share * settling_length(root, batches, extent);
    const double length = std::max({starting_length, travel_share * size, settling});
    state.position[i] += static_cast<T>(rate * decay * length * correction * mean / root);
  }
  return density;
}

template void ScaleFreeAdam::init(State<float>&, const Target<float>&) const;
template Density ScaleFreeAdam::step(State<float>&, Target<float>&, const StepContext&) const;
template void ScaleFreeAdam::init(State<double>&, const Target<double>&) const;
template Density ScaleFreeAdam::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
