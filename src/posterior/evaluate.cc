#include "posterior/evaluate.h"

#include <algorithm>
#include <numeric>

#include "core/pick_rows.h"
#include "core/shape.h"
#include "core/threads.h"
#include "graph/executor.h"
#include "graph/passes.h"
#include "ops/compute.h"
#include "ops/noise.h"

namespace dubito {
namespace {

/// Runs every draw on one tile of rows before the next, so that each tile is loaded once.
template <class T>
class Evaluation {
 public:
  Evaluation(const PosteriorContents& posterior, std::span<const Value> outputs, Index rows,
             const DrawOptions& options)
      : program_(Program<T>::compile(fuse(merge_duplicates(outputs)), {}, rows)),
        rows_(rows),
        draws_(posterior.draw_count(options)),
        stored_rows_(posterior.stored_rows()),
        key_(Key(options.seed).with("draws")) {
    for (const VariableSlot& slot : program_.global_variables) {
      columns_.push_back(posterior.table.at(slot.name).template values<T>());
    }
    for (const Value& output : outputs) {
      types_.push_back(type_of(output));
      results_.emplace_back(element_count(result_shape(types_.back())));
    }
  }

  std::vector<Tensor> run(const Data& inputs, int threads) && {
    std::vector<std::optional<Executor<T>>> executors(threads);
    parallel_for(divide_up(rows_, program_.lanes), threads, [&](Index tile, int worker) {
      if (!executors[worker]) executors[worker].emplace(program_, inputs);
      run_tile(*executors[worker], tile * program_.lanes);
    });
    std::vector<Tensor> tensors;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      tensors.emplace_back(result_shape(types_[i]), std::move(results_[i]));
    }
    return tensors;
  }

 private:
  [[nodiscard]] Shape result_shape(const Type& type) const {
    return concatenated({rows_, draws_}, type.shape);
  }

  void run_tile(Executor<T>& executor, Index first) {
    std::vector<Index> rows(std::min(program_.lanes, rows_ - first));
    std::iota(rows.begin(), rows.end(), first);
    executor.load(rows, first / program_.lanes);
    for (Index draw = 0; draw < draws_; ++draw) {
      const Index stored = stored_row(draw, draws_, stored_rows_);
      for (Index i = 0; i < std::ssize(columns_); ++i) {
        executor.bind(i, &columns_[i][stored * (std::ssize(columns_[i]) / stored_rows_)]);
      }
      executor.run_loaded(key_.with(draw));
      for (Index i = 0; i < std::ssize(results_); ++i) collect(executor.output(i), i, rows, draw);
    }
  }

  void collect(const T* values, Index output, std::span<const Index> rows, Index draw) {
    const Index size = types_[output].size();
    const bool per_row = types_[output].per_row;
    for (Index lane = 0; lane < std::ssize(rows); ++lane) {
      T* out = &results_[output][(rows[lane] * draws_ + draw) * size];
      for (Index k = 0; k < size; ++k) out[k] = values[per_row ? k * program_.lanes + lane : k];
    }
  }

  Program<T> program_;
  Index rows_;
  Index draws_;
  Index stored_rows_;
  Key key_;
  std::vector<std::span<const T>> columns_;  ///< The stored rows of each global variable.
  std::vector<Type> types_;
  std::vector<std::vector<T>> results_;
};

}  // namespace

std::vector<Tensor> evaluate_draws(const PosteriorContents& posterior,
                                   std::span<const Value> outputs, const Data& inputs, Index rows,
                                   const DrawOptions& options) {
  const int threads = thread_count(options.threads);
  const std::vector<Value> means =
      options.deterministic ? without_noise(outputs) : std::vector<Value>();
  if (options.deterministic) outputs = means;
  if (posterior.precision() == ElementType::float32) {
    return Evaluation<float>(posterior, outputs, rows, options).run(inputs, threads);
  }
  return Evaluation<double>(posterior, outputs, rows, options).run(inputs, threads);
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
