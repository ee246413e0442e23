#include "kernels/harness.h"

namespace dubito::kernels {
namespace {

constexpr Key key(5);

/// The vectors of a step. Each kernel uses some of them.
struct State {
  explicit State(Index size)
      : count(size),
        gradient(uniform(count, 1, -2, 2)),
        position(uniform(count, 2, -1, 1)),
        momentum(uniform(count, 3, -1, 1)),
        mean_square(uniform(count, 4, 0.1, 1)),
        diagonal(uniform(count, 5, 0.2, 1)),
        floor(uniform(count, 6, 0.1, 0.2)),
        noise(count) {
    table<double>().normal(key, noise.data(), count);
    if (count > 3) gradient[3] = not_a_number;
  }

  void push(Index i, const MomentumStep& step, double size) {
    momentum[i] = step.decay * momentum[i] + size * gradient[i] + step.noise * noise[i];
    position[i] += size * momentum[i];
  }

  Index count;
  Numbers gradient, position, momentum, mean_square, diagonal, floor, noise;
};

template <class T>
struct Arrays {
  explicit Arrays(const State& state)
      : gradient(state.gradient, 1),
        position(state.position, 2),
        momentum(state.momentum, 3),
        mean_square(state.mean_square, 4),
        diagonal(state.diagonal, 5),
        floor(state.floor, 6) {}

  Array<T> gradient, position, momentum, mean_square, diagonal, floor;
};

/// Compares run(kernels, arrays, count) with formula(state, i) for each element.
template <class Run, class Formula>
void check(const Run& run, const Formula& formula) {
  for_each_table([&]<class T>(const Table<T>& kernels) {
    for (const Index count : {0, 1, 17, 128, 333}) {
      State state(count);
      Arrays<T> arrays(state);
      run(kernels, arrays, count);
      for (Index i = 0; i < count; ++i) formula(state, i);
      const double rounding = 4 * epsilon<T>;
      EXPECT_TRUE(agree(arrays.position.numbers(), state.position, rounding, rounding));
      EXPECT_TRUE(agree(arrays.momentum.numbers(), state.momentum, rounding, rounding));
      EXPECT_TRUE(agree(arrays.mean_square.numbers(), state.mean_square, rounding));
      EXPECT_TRUE(agree(arrays.diagonal.numbers(), state.diagonal, rounding));
    }
  });
}

TEST(Updates, Langevin) {
  for (const double noise : {0.0, 0.3}) {
    check(
        [&](const auto& kernels, auto& arrays, Index count) {
          kernels.langevin({.drift = 0.2, .noise = noise}, key, arrays.gradient.data(),
                           arrays.position.data(), count);
        },
        [&](State& state, Index i) {
          state.position[i] += 0.2 * state.gradient[i] + noise * state.noise[i];
        });
  }
}

TEST(Updates, Momentum) {
  const MomentumStep step{.decay = 0.9, .step = 0.2, .noise = 0.3};
  check(
      [&](const auto& kernels, auto& arrays, Index count) {
        kernels.momentum(step, key, arrays.gradient.data(), arrays.momentum.data(),
                         arrays.position.data(), count);
      },
      [&](State& state, Index i) { state.push(i, step, step.step); });
}

void check_adaptive(bool adapt) {
  const AdaptiveStep step{.momentum = {.decay = 0.9, .step = 0.2, .noise = 0.3},
                          .gradient_scale = 0.7,
                          .adapt = adapt,
                          .memory = 0.95,
                          .correction = 1.3,
                          .guard = 0.8};
  check(
      [&](const auto& kernels, auto& arrays, Index count) {
        kernels.adaptive(step, key, arrays.gradient.data(),
                         {arrays.mean_square.data(), arrays.diagonal.data(), arrays.floor.data()},
                         arrays.momentum.data(), arrays.position.data(), count);
      },
      [&](State& state, Index i) {
        const double g = step.gradient_scale * state.gradient[i];
        if (adapt) {
          state.mean_square[i] = step.memory * state.mean_square[i] + (1 - step.memory) * g * g;
          state.diagonal[i] = std::sqrt(step.correction * state.mean_square[i]) + state.floor[i];
        }
        state.diagonal[i] = larger(state.diagonal[i], step.guard * std::abs(g));
        state.push(i, step.momentum, step.momentum.step / std::sqrt(state.diagonal[i]));
      });
}

TEST(Updates, AdaptiveWhileAdapting) { check_adaptive(true); }

TEST(Updates, AdaptiveOnceFrozen) { check_adaptive(false); }

TEST(Updates, Adam) {
  const AdamStep step{
      .step = 0.1, .mean_memory = 0.9, .square_memory = 0.999, .correction = 1.3, .epsilon = 0.01};
  check(
      [&](const auto& kernels, auto& arrays, Index count) {
        kernels.adam(step, arrays.gradient.data(), arrays.momentum.data(),
                     arrays.mean_square.data(), arrays.position.data(), count);
      },
      [&](State& state, Index i) {
        const double g = state.gradient[i];
        double& m = state.momentum[i];
        double& v = state.mean_square[i];
        m = step.mean_memory * m + (1 - step.mean_memory) * g;
        v = step.square_memory * v + (1 - step.square_memory) * g * g;
        state.position[i] += step.step * m / (std::sqrt(step.correction * v) + step.epsilon);
      });
}

}  // namespace
}  // namespace dubito::kernels
