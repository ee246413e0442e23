#include "posterior/evaluate.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/system/threads.h"
#include "graph/passes.h"
#include "kernels/table.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "posterior/draw_program.h"
#include "posterior/draw_results.h"

namespace dubito {
namespace {

/// Runs every draw on one tile of rows before the next, so that each tile is loaded once.
template <class T>
std::vector<Tensor> evaluate_as(const PosteriorContents& posterior, std::span<const Value> outputs,
                                const Data& inputs, Index rows, const DrawOptions& options) {
  const DrawProgram<T> compiled(posterior, outputs, rows);
  const Index draws = posterior.draw_count(options);
  const Index lanes = compiled.program().lanes;
  const Index tiles = divide_up(rows, lanes);
  const int threads = thread_count(options.threads);

  DrawResults<T> results(outputs, rows, draws,
                         compiled.executor_bytes() * std::min<Index>(threads, tiles));
  std::vector<std::optional<Executor<T>>> executors(threads);
  parallel_for(tiles, threads, [&](Index tile, int worker) {
    if (!executors[worker]) executors[worker].emplace(compiled.program(), inputs);
    const Index first = tile * lanes;
    std::vector<Index> own(std::min(lanes, rows - first));
    std::iota(own.begin(), own.end(), first);
    executors[worker]->load(own, tile);
    compiled.run(*executors[worker], std::ssize(own), draws, options.seed, results.starts(first));
  });
  return std::move(results).tensors();
}

/// A large frozen network goes fastest a row at a time, but its head in tiles, where each draw's
/// weights serve many rows.
template <class T>
std::vector<Tensor> evaluate_in_parts(const PosteriorContents& posterior,
                                      std::span<const Value> outputs, const Data& inputs,
                                      Index rows, const DrawOptions& options) {
  if (rows >= kernels::lane_multiple && Program<T>::suits_one_lane(outputs, rows)) {
    const auto [rest, fixed] = split_fixed_work(outputs);
    if (posterior.draw_count(options) > 1 && !Program<T>::suits_one_lane(rest, rows)) {
      std::vector<Value> values;
      for (const auto& [name, value] : fixed) values.push_back(value);
      const std::vector<Tensor> results =
          evaluate_as<T>(posterior, values, inputs, rows, {.draws = 1, .threads = options.threads});
      Data features;
      for (auto result = results.begin(); const auto& [name, value] : fixed)
        features[name] = reshaped(*result++, concatenated({rows}, value.shape()));
      return evaluate_as<T>(posterior, rest, features, rows, options);
    }
  }
  return evaluate_as<T>(posterior, outputs, inputs, rows, options);
}

}  // namespace

Index count_draws(const DrawOptions& options, Index stored_rows, bool noisy) {
  constexpr Index usual_noisy_draws = 100;
  constexpr Index most_draws = 1'000'000;
  if (options.draws && (*options.draws < 1 || *options.draws > most_draws)) {
    fail("draws is {}, but must be from 1 to {}.", *options.draws, most_draws);
  }
  if (noisy && !options.deterministic) {
    return options.draws.value_or(round_up(usual_noisy_draws, stored_rows));
  }
  return std::min(options.draws.value_or(stored_rows), stored_rows);
}

std::vector<Value> row_variables(std::span<const Value> outputs) {
  std::vector<Value> variables = variables_of(outputs);
  std::erase_if(variables, [](const Value& value) { return !value.per_row(); });
  return variables;
}

std::vector<Tensor> evaluate_draws(const PosteriorContents& posterior,
                                   std::span<const Value> outputs, const Data& inputs, Index rows,
                                   const DrawOptions& options) {
  const std::vector<Value> means =
      options.deterministic ? without_noise(outputs) : std::vector<Value>();
  if (options.deterministic) outputs = means;
  if (posterior.precision() == ElementType::float32) {
    return evaluate_in_parts<float>(posterior, outputs, inputs, rows, options);
  }
  return evaluate_in_parts<double>(posterior, outputs, inputs, rows, options);
}

Tensor draws_first(const Tensor& values) {
  Shape shape = values.shape();
  const Index rows = shape[0];
  const Index draws = shape[1];
  std::vector<Index> order(rows * draws);
  for (Index i = 0; i < rows * draws; ++i) order[i] = i % rows * draws + i / rows;
  std::swap(shape[0], shape[1]);
  const Index size = element_count(std::span(shape).subspan(2));
  return reshaped(pick_rows(reshaped(values, {rows * draws, size}), order), shape);
}

}  // namespace dubito
