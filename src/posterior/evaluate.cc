#include "posterior/evaluate.h"

#include <algorithm>
#include <numeric>

#include "core/pick_rows.h"
#include "core/resources.h"
#include "core/shape.h"
#include "core/threads.h"
#include "ops/compute.h"
#include "ops/noise.h"
#include "posterior/draw_program.h"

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

  std::vector<Shape> shapes;
  double bytes = compiled.executor_bytes() * std::min<Index>(threads, tiles);
  for (const Value& output : outputs) {
    shapes.push_back(concatenated({rows, draws}, output.shape()));
    bytes += static_cast<double>(element_count(shapes.back())) * sizeof(T);
  }
  require_memory(bytes, "the prediction", "Ask for fewer draws, rows or threads at a time.");
  std::vector<std::vector<T>> results;
  results.reserve(shapes.size());
  for (const Shape& shape : shapes) results.emplace_back(element_count(shape));

  std::vector<std::optional<Executor<T>>> executors(threads);
  parallel_for(tiles, threads, [&](Index tile, int worker) {
    if (!executors[worker]) executors[worker].emplace(compiled.program(), inputs);
    const Index first = tile * lanes;
    std::vector<Index> own(std::min(lanes, rows - first));
    std::iota(own.begin(), own.end(), first);
    std::vector<T*> starts;
    starts.reserve(results.size());
    for (std::vector<T>& all : results) starts.push_back(&all[first * (std::ssize(all) / rows)]);
    executors[worker]->load(own, tile);
    compiled.run(*executors[worker], std::ssize(own), draws, options.seed, starts);
  });

  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    tensors.emplace_back(shapes[i], std::move(results[i]));
  }
  return tensors;
}

}  // namespace

std::vector<Tensor> evaluate_draws(const PosteriorContents& posterior,
                                   std::span<const Value> outputs, const Data& inputs, Index rows,
                                   const DrawOptions& options) {
  const std::vector<Value> means =
      options.deterministic ? without_noise(outputs) : std::vector<Value>();
  if (options.deterministic) outputs = means;
  if (posterior.precision() == ElementType::float32) {
    return evaluate_as<float>(posterior, outputs, inputs, rows, options);
  }
  return evaluate_as<double>(posterior, outputs, inputs, rows, options);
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
