#include "onnx/initialisers.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dubito::onnx {
namespace {

/// The Kolmogorov-Smirnov test at the level 1e-4.
template <class Cdf>
bool follows(std::span<const double> sorted, const Cdf& cdf) {
  const auto count = static_cast<double>(sorted.size());
  double gap = 0;
  for (double below = 0; const double x : sorted) {
    const double share = cdf(x);
    gap = std::max({gap, share - below / count, (below + 1) / count - share});
    ++below;
  }
  return gap * std::sqrt(count) < 2.23;
}

/// The largest of n draws lies just within the bound, which any training soon crosses. The slack is
/// for a fresh normalisation that was folded in, and for half precision.
bool is_uniform(std::span<const double> sorted, double bound) {
  const double reach = std::max(-sorted.front(), sorted.back()) / bound;
  return reach < 1.001 && reach > 0.999 - 9 / static_cast<double>(sorted.size()) &&
         follows(sorted, [&](double x) { return (x / bound + 1) / 2; });
}

/// Plain, or cut off at two deviations and then widened to that deviation again.
bool is_normal(std::span<const double> sorted, double deviation) {
  constexpr double deviation_once_cut = 0.8796;
  const double unit = deviation * std::numbers::sqrt2;
  return follows(sorted, [&](double x) { return (std::erf(x / unit) + 1) / 2; }) ||
         follows(sorted, [&](double x) {
           return (std::erf(x * deviation_once_cut / unit) / std::erf(std::numbers::sqrt2) + 1) / 2;
         });
}

}  // namespace

bool looks_untrained(const WeightLayer& layer) {
  constexpr Index most_tested = 100'000;
  constexpr Index fewest_normal = 1'000;  // Trained weights are nearly normal too.
  const Index size = layer.weights.size();
  const Index count = std::min(size, most_tested);
  std::vector<double> sorted(count);
  for (Index i = 0; i < count; ++i) sorted[i] = layer.weights[i * size / count];
  std::ranges::sort(sorted);
  if (sorted.front() == 0 && sorted.back() == 0) return true;

  const Shape& shape = layer.weights.shape();
  const Index fan_out = size / shape[shape.size() - 2];
  const auto in = static_cast<double>(layer.fan_in());
  const auto out = static_cast<double>(fan_out);
  // PyTorch's own, LeCun's, Glorot's, He's two, and the fixed ones of torchvision and timm.
  if (layer.is_embedding && count >= fewest_normal && is_normal(sorted, 1)) return true;
  const std::vector<double> variances{1 / (3 * in), 1 / in, 2 / (in + out), 2 / in, 2 / out,
                                      1e-4,         4e-4};
  return std::ranges::any_of(variances, [&](double variance) {
    return is_uniform(sorted, std::sqrt(3 * variance)) ||
           (count >= fewest_normal && is_normal(sorted, std::sqrt(variance)));
  });
}

}  // namespace dubito::onnx
