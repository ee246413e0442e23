#pragma once

#include "dubito/fit.h"
#include "dubito/nn.h"
#include "inference/methods/methods.h"
#include "support/graphs.h"

namespace dubito {

struct Task {
  Model model;
  Data data;
};

/// y = sin(2 x0) + noise of sd 0.1, beside two inputs that do not matter.
inline Task wave_task(Index rows = 200) {
  const std::vector<double> x = uniform_numbers(Key(1), 3 * rows, -2, 2);
  std::vector<double> y = normal_numbers(Key(2), rows);
  for (Index i = 0; i < rows; ++i) y[i] = std::sin(2 * x[3 * i]) + 0.1 * y[i];
  Task task{.model = {}, .data = {{"x", Tensor({rows, 3}, x)}, {"y", vector_of(y)}}};
  nn::regression_head(task.model, "y", nn::gated(task.model, task.model.input("x", {3}), {20, 20}));
  return task;
}

/// That, or for a method that takes only normal noise, its data under a plain network.
inline Task wave_task_for(const MethodSpec& method, Index rows) {
  Task task = wave_task(rows);
  if (method.traits.likelihood.empty()) return task;
  task.model = {};
  nn::regression_head(task.model, "y", nn::mlp(task.model, task.model.input("x", {3}), {20}),
                      nn::Likelihood::normal);
  return task;
}

/// LeNet-5 on noise with one of three columns brightened.
inline Task stripe_task(Index rows = 256) {
  constexpr Index side = 12;
  std::vector<double> images = uniform_numbers(Key(1), rows * side * side);
  std::vector<double> labels(rows);
  for (Index i = 0; i < rows * side; ++i) {
    labels[i / side] = static_cast<double>(i / side % 3);
    images[i * side + i / side % 3 * 4] += 2;
  }
  Task task{.model = {},
            .data = {{"x", Tensor({rows, side, side, 1}, images)}, {"y", vector_of(labels)}}};
  const Value features = nn::lenet5(task.model, task.model.input("x", {side, side, 1}));
  nn::classification_head(task.model, "y", features, 3);
  return task;
}

}  // namespace dubito
