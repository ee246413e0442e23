// Times dubito on one workload through fit and predict, as a user's program would call them.
// Usage: dubito_bench W1|W2|W3 THREADS

#include <dubito/dubito.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

using dubito::Index;
using dubito::Tensor;
using dubito::Value;

/// The best rate over 25 spans of at least 40 ms, which is how the peers are timed.
class Stopwatch {
 public:
  /// Notes the work done so far, and says whether to go on.
  bool lap(Index done) {
    const auto now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - start_).count();
    if (spans_ >= 0 && seconds < 0.04) return true;
    if (spans_ >= 0) best_ = std::max(best_, static_cast<double>(done - done_) / seconds);
    start_ = now;
    done_ = done;
    return ++spans_ < 25;
  }

  [[nodiscard]] double best() const { return best_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_;
  Index done_ = 0;
  int spans_ = -1;  // The first call only starts the clock.
  double best_ = 0;
};

Tensor noise(const dubito::Shape& shape) {
  Index count = 1;
  for (const Index length : shape) count *= length;
  std::mt19937 generator(count);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(generator);
  return {shape, values};
}

struct Task {
  dubito::Model model;
  dubito::Data data;
};

Task lenet(Index rows) {
  std::vector<float> labels(rows);
  for (Index i = 0; i < rows; ++i) labels[i] = static_cast<float>(i % 10);
  Task task{{}, {{"x", noise({rows, 28, 28, 1})}, {"y", Tensor({rows}, labels)}}};
  const Value features = dubito::nn::lenet5(task.model, task.model.input("x", {28, 28, 1}));
  dubito::nn::classification_head(task.model, "y", features, 10);
  return task;
}

Task small_mlp(Index rows) {
  Task task{{}, {{"x", noise({rows, 13})}, {"y", noise({rows, 1})}}};
  const Value features = dubito::nn::mlp(task.model, task.model.input("x", {13}), {50, 50});
  task.model.random("y", dubito::Normal(dubito::nn::dense(task.model, "out", features, {}), 1));
  return task;
}

constexpr dubito::Sgld sgld{.rate = 1e-3};

/// Unlike the peers' steps, these include shuffling and gathering each batch.
double steps_per_second(const Task& task, Index batch, int threads) {
  Stopwatch watch;
  const auto lap = [&](const dubito::Progress& progress) { return watch.lap(progress.step); };
  try {
    fit(task.model, task.data, sgld,
        {.steps = 10'000'000, .batch = batch, .threads = threads, .progress = lap});
  } catch (const dubito::Cancelled&) {
    return watch.best();
  }
  throw dubito::Error("the fit ended before it was timed.");
}

double image_draws_per_second(int threads) {
  constexpr Index images = 2'000;
  constexpr Index draws = 20;
  const Task task = lenet(images);
  const dubito::Posterior posterior =
      fit(task.model, task.data, sgld, {.steps = 30, .keep = draws});
  Stopwatch watch;
  Index done = 0;
  while (watch.lap(done)) {
    const dubito::Predictive predictive = posterior.predict(task.data, {.threads = threads});
    done += std::ssize(summarise_classes(predictive)) * draws;
  }
  return watch.best();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string workload = argc == 3 ? argv[1] : "";
  const int threads = argc == 3 ? std::stoi(argv[2]) : 0;
  const auto report = [&](double rate, const char* unit) {
    std::cout << R"({"peer": "dubito", "workload": ")" << workload << R"(", "threads": )" << threads
              << R"(, "rate": )" << rate << R"(, "unit": ")" << unit << "\"}\n";
  };
  if (workload == "W1") {
    report(128 * steps_per_second(lenet(12'800), 128, threads), "images/s");
  } else if (workload == "W2") {
    report(image_draws_per_second(threads), "image-draws/s");
  } else if (workload == "W3") {
    report(steps_per_second(small_mlp(512), 32, threads), "steps/s");
  } else {
    throw dubito::InputError("usage: dubito_bench W1|W2|W3 THREADS");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
