#include "app/networks/frozen_rows.h"

#include <algorithm>

#include "core/shape.h"
#include "core/system/threads.h"
#include "graph/node.h"
#include "posterior/evaluate.h"

namespace dubito {
namespace {

template <class T>
Tensor rows_as(const Value& value, const std::string& name, const Tensor& inputs, Index chunk,
               int threads, const std::function<void(Index)>& tell) {
  PosteriorContents one_draw;
  one_draw.table["unused"] = Tensor({1}, std::vector<T>(1));
  const Index rows = inputs.shape()[0];
  std::vector<T> numbers;
  numbers.reserve(rows * type_of(value).size());
  for (Index first = 0; first < rows; first += chunk) {
    const Index count = std::min(chunk, rows - first);
    const Tensor part = evaluate_draws(one_draw, {&value, 1}, {{name, inputs.rows(first, count)}},
                                       count, {.threads = threads})[0];
    numbers.insert(numbers.end(), part.values<T>().begin(), part.values<T>().end());
    tell(first + count);
  }
  return {concatenated({rows}, value.shape()), std::move(numbers)};
}

}  // namespace

Tensor frozen_rows(const Value& value, const std::string& name, const Tensor& inputs,
                   Index row_work, const FitOptions& options,
                   const std::function<void(Index)>& tell) {
  constexpr Index tile = 64;
  constexpr Index work_of_a_second = 30'000'000'000;
  const int threads = thread_count(options.threads);
  const Index tiles = std::clamp<Index>(work_of_a_second / (row_work + 1) / tile, 1, 256);
  const auto run = options.precision == Precision::float64 ? rows_as<double> : rows_as<float>;
  return run(value, name, inputs, tiles * tile * threads, threads, tell);
}

}  // namespace dubito
