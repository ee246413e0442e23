#include "algorithms/gaussian/gradient_reuse.h"

#include <cmath>

#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

/// One draw and the model's gradient there, as a target for any mean field nearby. It lives in the
/// state's last three extras, each laid out as the position is.
template <class T>
class ReweightedDraw final : public Target<T> {
 public:
  ReweightedDraw(std::span<const Index> sizes, State<T>& state, Target<T>& model,
                 const StepContext& context)
      : sizes_(sizes),
        model_(model),
        draw_(state.extras.end()[-3]),
        noise_(state.extras.end()[-2]),
        slopes_(state.extras.end()[-1]) {
    kernels::table<T>().normal(context.key.with("reuse"), noise_.data(), state.size());
    for_each_element([&](Index mean, Index scale) {
      draw_[mean] = state.position[mean] + std::exp(state.position[scale]) * noise_[mean];
      draw_[scale] = state.position[scale];
    });
    density_ = model.gradient(draw_, context, slopes_);
  }

  /// The path derivative, in which the entropy's weight is the target's slope by the log scale.
  Density gradient(std::span<const T> position, const StepContext& /*context*/,
                   std::span<T> gradient) override {
    for_each_element([&](Index mean, Index scale) {
      const T distance = draw_[mean] - position[mean];
      const T precision = std::exp(-position[scale]);
      const T noise = distance * precision;
      const T weight = std::exp((noise_[mean] * noise_[mean] - noise * noise) / 2 + draw_[scale] -
                                position[scale]);
      gradient[mean] = weight * (slopes_[mean] + slopes_[scale] * noise * precision);
      gradient[scale] = gradient[mean] * distance;
    });
    return density_;
  }

  [[nodiscard]] double rows() const override { return model_.rows(); }
  [[nodiscard]] std::vector<double> prior_scales() const override { return model_.prior_scales(); }

 private:
  template <class Work>
  void for_each_element(const Work& work) const {
    Index first = 0;
    for (const Index size : sizes_) {
      for (Index i = first; i < first + size; ++i) work(i, i + size);
      first += 2 * size;
    }
  }

  std::span<const Index> sizes_;
  const Target<T>& model_;
  std::span<T> draw_;  ///< z, and the log scales that it was drawn with.
  std::span<T> noise_;
  std::span<T> slopes_;
  Density density_;
};

}  // namespace

MemoryNeed GradientReuse::memory_need(PositionSize size) const {
  MemoryNeed need = optimiser.memory_need(static_cast<Index>(size.elements),
                                          static_cast<Index>(size.bytes / size.elements));
  need.state += size.vectors(3).state;
  return need;
}

template <class T>
void GradientReuse::init(State<T>& state, const Target<T>& target) const {
  optimiser.init(state, target);
  state.extras.resize(state.extras.size() + 3, AlignedVector<T>(state.position.size()));
}

template <class T>
Density GradientReuse::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  ReweightedDraw<T> draw(sizes, state, target, context);
  Density density;
  StepContext move = context;
  for (Index i = 0; i < moves; ++i) {
    move.index = context.index * moves + i;
    density = optimiser.step<T>(state, draw, move);
  }
  return density;
}

template void GradientReuse::init(State<float>&, const Target<float>&) const;
template Density GradientReuse::step(State<float>&, Target<float>&, const StepContext&) const;
template void GradientReuse::init(State<double>&, const Target<double>&) const;
template Density GradientReuse::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
