#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/shape.h"
#include "graph/executor.h"
#include "graph/node.h"
#include "support/predictives.h"

namespace dubito {

/// Numbers spread evenly over (low, high), different for each key.
inline std::vector<double> uniform_numbers(Key key, Index count, double low = -1, double high = 1) {
  std::vector<double> numbers(count);
  for (Index i = 0; i < count; ++i) {
    numbers[i] =
        low + (high - low) * (static_cast<double>(key.with(i).bits() >> 12U) + 0.5) * 0x1p-52;
  }
  return numbers;
}

/// Standard normal numbers, made without the kernels.
inline std::vector<double> normal_numbers(Key key, Index count) {
  std::vector<double> numbers = uniform_numbers(key.with("radius"), count, 0, 1);
  const std::vector<double> angles = uniform_numbers(key.with("angle"), count, 0, 2 * M_PI);
  for (Index i = 0; i < count; ++i) {
    numbers[i] = std::sqrt(-2 * std::log(numbers[i])) * std::cos(angles[i]);
  }
  return numbers;
}

inline std::vector<double> numbers_of(const Tensor& tensor) {
  std::vector<double> numbers(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) numbers[i] = tensor[i];
  return numbers;
}

/// Runs the program of these outputs, whose variables, global and per row, are all named in `data`.
/// A per-row output comes back row after row.
template <class T>
std::vector<std::vector<double>> run_program(const Program<T>& program,
                                             const std::vector<Value>& outputs, const Data& data,
                                             Index rows, int threads = 1) {
  Executor<T> executor(program, data, threads);
  std::vector<std::vector<T>> globals;
  for (const VariableSlot& slot : program.global_variables) {
    const std::vector<double> numbers = numbers_of(data.at(slot.name));
    globals.emplace_back(numbers.begin(), numbers.end());
    executor.bind(std::ssize(globals) - 1, globals.back().data());
  }
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);

  std::vector<std::vector<double>> results(outputs.size());
  executor.run(order, Key());
  for (Index i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].per_row()) continue;
    results[i].assign(executor.output(i), executor.output(i) + type_of(outputs[i]).size());
  }
  if (std::ranges::none_of(outputs, &Value::per_row)) return results;

  for (Index first = 0; first < rows; first += program.lanes) {
    const Index count = std::min(program.lanes, rows - first);
    executor.load(std::span(order).subspan(first, count));
    executor.run_loaded(Key());
    for (Index i = 0; i < std::ssize(outputs); ++i) {
      const Index size = outputs[i].per_row() ? type_of(outputs[i]).size() : 0;
      for (Index k = 0; k < count * size; ++k) {
        results[i].push_back(executor.output(i)[k % size * program.lanes + k / size]);
      }
    }
  }
  return results;
}

template <class T = double>
std::vector<std::vector<double>> run_graph(const std::vector<Value>& outputs, const Data& data = {},
                                           Index rows = 0, int threads = 1) {
  return run_program(Program<T>::compile(outputs, {}, rows), outputs, data, rows, threads);
}

/// The one number that a graph of global values gives.
template <class T = double>
double run_scalar(const Value& output, const Data& data = {}) {
  return run_graph<T>({output}, data).at(0).at(0);
}

inline Tensor scalar(double number) { return {{}, std::vector{number}}; }

}  // namespace dubito
