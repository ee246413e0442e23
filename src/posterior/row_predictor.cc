#include "posterior/row_predictor.h"

#include <mutex>
#include <utility>

#include "core/system/threads.h"
#include "graph/row_data.h"
#include "posterior/draw_program.h"
#include "posterior/draw_results.h"
#include "posterior/evaluate.h"

namespace dubito {
namespace {

template <class T>
class RowPredictorOf final : public RowPredictor {
 public:
  RowPredictorOf(const PosteriorContents& posterior, std::vector<Value> outputs)
      : outputs_(std::move(outputs)),
        variables_(row_variables(outputs_)),
        compiled_(posterior, outputs_, 1),
        stored_rows_(posterior.stored_rows()),
        noisy_(posterior.draws_noise()) {}

  std::optional<std::vector<Tensor>> evaluate(const Data& inputs,
                                              const DrawOptions& options) override {
    if (checked_rows(variables_, inputs) != 1) return std::nullopt;
    if (options.threads != 0) thread_count(options.threads);  // For its refusal alone.
    const Index draws = count_draws(options, stored_rows_, noisy_);
    DrawResults<T> results(outputs_, 1, draws, compiled_.executor_bytes());

    std::unique_ptr<Executor<T>> executor = borrow(inputs);
    constexpr Index row = 0;
    executor->load({&row, 1});
    compiled_.run(*executor, 1, draws, options.seed, results.starts(row));
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(executor));
    return std::move(results).tensors();
  }

 private:
  std::unique_ptr<Executor<T>> borrow(const Data& inputs) {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Executor<T>>(compiled_.program(), inputs);
    std::unique_ptr<Executor<T>> executor = std::move(idle_.back());
    idle_.pop_back();
    executor->read_from(inputs);
    return executor;
  }

  std::vector<Value> outputs_;
  std::vector<Value> variables_;
  DrawProgram<T> compiled_;
  Index stored_rows_;
  bool noisy_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Executor<T>>> idle_;
};

}  // namespace

std::unique_ptr<RowPredictor> RowPredictor::make(const PosteriorContents& posterior,
                                                 std::vector<Value> outputs) {
  if (posterior.precision() == ElementType::float32) {
    return std::make_unique<RowPredictorOf<float>>(posterior, std::move(outputs));
  }
  return std::make_unique<RowPredictorOf<double>>(posterior, std::move(outputs));
}

}  // namespace dubito
