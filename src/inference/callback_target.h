#pragma once

#include <algorithm>
#include <vector>

#include "algorithms/algorithm.h"
#include "dubito/sampler.h"

namespace dubito {

/// A density that the user computes, in place of a model's.
struct Callback {
  const LogDensity& log_density;
  const std::vector<double>& start;
};

template <class T>
class CallbackTarget final : public Target<T> {
 public:
  explicit CallbackTarget(const Callback& callback)
      : log_density_(callback.log_density),
        position_(callback.start.size()),
        gradient_(callback.start.size()) {}

  Density gradient(std::span<const T> position, const StepContext& /*context*/,
                   std::span<T> gradient) override {
    std::ranges::copy(position, position_.begin());
    const std::span<double> wanted(gradient_.data(), gradient.size());
    const double log_density = log_density_(position_, wanted);
    std::ranges::copy(wanted, gradient.begin());
    return {.log_density = log_density};
  }

  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override {
    return std::vector(position_.size(), 1.0);
  }

 private:
  const LogDensity& log_density_;
  std::vector<double> position_;
  std::vector<double> gradient_;
};

}  // namespace dubito
