#pragma once

#include <vector>

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Lets an optimiser that never reads its position, such as Adam, move some elements along other
/// axes: those in which a Gaussian is standard, say.
struct ChangeOfBasis {
  Algorithm optimiser;
  std::vector<Index> elements;
  Tensor axes;  ///< [elements, elements], a line for each.

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const {
    return optimiser.memory_need(static_cast<Index>(size.elements),
                                 static_cast<Index>(size.bytes / size.elements));
  }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const {
    optimiser.init(state, target);
  }

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const {
    const std::vector<double> before = picked<T>(state.position);
    AlongAxes<T> turned(*this, target);
    const Density density = optimiser.step<T>(state, turned, context);
    const std::vector<double> after = picked<T>(state.position);
    const Index size = std::ssize(elements);
    for (Index i = 0; i < size; ++i) {
      double moved = before[i];
      for (Index k = 0; k < size; ++k) moved += (after[k] - before[k]) * axes[k * size + i];
      state.position[elements[i]] = static_cast<T>(moved);
    }
    return density;
  }

 private:
  template <class T>
  [[nodiscard]] std::vector<double> picked(std::span<const T> all) const {
    std::vector<double> values;
    values.reserve(elements.size());
    for (const Index element : elements) values.push_back(all[element]);
    return values;
  }

  template <class T>
  class AlongAxes final : public Target<T> {
   public:
    AlongAxes(const ChangeOfBasis& basis, Target<T>& plain) : basis_(basis), plain_(plain) {}

    Density gradient(std::span<const T> position, const StepContext& context,
                     std::span<T> gradient) override {
      const Density density = plain_.gradient(position, context, gradient);
      const std::vector<double> slopes = basis_.picked<T>(gradient);
      const Index size = std::ssize(slopes);
      for (Index k = 0; k < size; ++k) {
        double along = 0;
        for (Index i = 0; i < size; ++i) along += basis_.axes[k * size + i] * slopes[i];
        gradient[basis_.elements[k]] = static_cast<T>(along);
      }
      return density;
    }

    [[nodiscard]] double rows() const override { return plain_.rows(); }
    [[nodiscard]] std::vector<double> prior_scales() const override {
      return plain_.prior_scales();
    }

   private:
    const ChangeOfBasis& basis_;
    Target<T>& plain_;
  };
};

}  // namespace dubito::algorithms
