#include "ops/compute.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/ops.h"
#include "graph/executor.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

/// One output's numbers, filled in tile by tile.
struct Result {
  Type type;
  Shape shape;
  std::vector<double> numbers;

  Result(Type output, const Runs& runs)
      : type(std::move(output)),
        shape(concatenated(type.per_row ? Shape{runs.draws, runs.rows} : Shape{runs.draws},
                           type.shape)),
        numbers(element_count(shape)) {}

  void collect(const double* values, Index draw, std::span<const Index> rows, Index lanes) {
    const Index size = type.size();
    if (!type.per_row) {
      std::copy_n(values, size, &numbers[draw * size]);
      return;
    }
    for (Index lane = 0; lane < std::ssize(rows); ++lane) {
      double* out = &numbers[(draw * shape[1] + rows[lane]) * size];
      for (Index k = 0; k < size; ++k) out[k] = values[k * lanes + lane];
    }
  }
};

}  // namespace

std::vector<Tensor> compute_draws(std::span<const Value> outputs, const Runs& runs) {
  const auto program = Program<double>::compile(fuse(merge_duplicates(outputs)), {}, runs.rows);
  Executor<double> executor(program, runs.data);
  std::vector<Result> results;
  for (const Value& output : outputs) results.emplace_back(type_of(output), runs);

  std::vector<std::vector<double>> globals(program.global_variables.size());
  std::vector<Index> all_rows(runs.rows);
  std::iota(all_rows.begin(), all_rows.end(), 0);
  for (Index draw = 0; draw < runs.draws; ++draw) {
    for (Index i = 0; i < std::ssize(globals); ++i) {
      const Tensor numbers = runs.data.at(program.global_variables[i].name).rows(draw, 1);
      globals[i].resize(numbers.size());
      for (Index k = 0; k < std::ssize(globals[i]); ++k) globals[i][k] = numbers[k];
      executor.bind(i, globals[i].data());
    }
    for (Index first = 0; first < runs.rows; first += program.lanes) {
      const auto rows =
          std::span(all_rows).subspan(first, std::min(program.lanes, runs.rows - first));
      executor.load(rows, first / program.lanes);
      executor.run_loaded(runs.key.with(draw));
      for (Index i = 0; i < std::ssize(results); ++i) {
        results[i].collect(executor.output(i), draw, rows, program.lanes);
      }
    }
  }
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (Result& result : results) tensors.emplace_back(result.shape, std::move(result.numbers));
  return tensors;
}

std::vector<Value> variables_of(std::span<const Value> values) {
  std::vector<Value> variables = topological_order(values);
  std::set<std::string> names;
  std::erase_if(variables, [&](const Value& value) {
    return !is_variable(Node::of(value)) || !names.insert(Node::of(value).attributes.label).second;
  });
  return variables;
}

std::optional<Tensor> known_numbers(const Value& value) {
  if (const auto& constant = Node::of(value).attributes.tensor) return constant;
  if (value.per_row() || is_in_loop(value) || !variables_of({&value, 1}).empty() ||
      has_noise({&value, 1})) {
    return std::nullopt;
  }
  return compute(value);
}

Tensor compute(const Value& x) {
  if (const std::vector<Value> variables = variables_of({&x, 1}); !variables.empty()) {
    fail("compute: the value depends on \"{}\", so it has no numbers of its own.",
         Node::of(variables[0]).attributes.label);
  }
  return reshaped(compute_draws({&x, 1}, {}).front(), x.shape());
}

Tensor reshaped(const Tensor& tensor, Shape shape) {
  return {std::move(shape), tensor.type(), tensor.bytes(), std::make_shared<const Tensor>(tensor)};
}

}  // namespace dubito
