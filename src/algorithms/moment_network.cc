#include "algorithms/moment_network.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dubito::algorithms {

MomentNetwork::MomentNetwork(std::span<const LayerSize> sizes) {
  Index first = 0;
  for (const LayerSize& size : sizes) {
    const std::vector<double> units(size.outputs);
    const Marginals outputs(size.outputs);
    layers_.push_back({size, first, Marginals(size.lines()), outputs, outputs, units, units});
    if (size.has_bias) layers_.back().input.means.back() = 1;
    first += size.lines() * size.outputs;
  }
  gradient_ = Marginals(first);
}

// The variance is E[z^2] - E[z]^2, arranged so that no large terms cancel.
void MomentNetwork::rectify(Layer& layer, Marginals& rectified) {
  constexpr double certain = 8;  // Beyond this, Phi is 0 or 1 to fifteen digits.
  constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  for (Index j = 0; j < layer.size.outputs; ++j) {
    const double mean = layer.output.means[j];
    const double variance = layer.output.variances[j];
    if (mean * mean >= certain * certain * variance) {
      const double is_on = mean > 0 ? 1 : 0;
      layer.mass[j] = is_on;
      layer.density[j] = 0;
      rectified.means[j] = is_on * mean;
      rectified.variances[j] = is_on * variance;
      continue;
    }
    const double sd = std::sqrt(variance);
    const double a = mean / sd;
    const double on = std::erfc(-a / std::numbers::sqrt2) / 2;
    const double phi = peak * std::exp(-a * a / 2);
    layer.mass[j] = on;
    layer.density[j] = phi / sd;
    rectified.means[j] = mean * on + sd * phi;
    rectified.variances[j] =
        variance * (on + a * a * on * (1 - on) + a * phi * (1 - 2 * on) - phi * phi);
  }
}

// E[w z] = E[w] E[z], and Var[w z] = Var[w] E[z^2] + E[w]^2 Var[z].
const Marginals& MomentNetwork::forward(const double* means, const double* variances,
                                        const double* input) {
  std::copy_n(input, layers_[0].size.inputs, layers_[0].input.means.begin());
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    Layer& layer = layers_[l];
    if (l > 0) rectify(layers_[l - 1], layer.input);
    const Index outputs = layer.size.outputs;
    double* const mean = layer.output.means.data();
    double* const variance = layer.output.variances.data();
    std::fill_n(mean, outputs, 0);
    std::fill_n(variance, outputs, 0);
    for (Index i = 0; i < layer.size.lines(); ++i) {
      const double z = layer.input.means[i];
      const double z_variance = layer.input.variances[i];
      const double z_square = z * z + z_variance;
      const double* const m = means + layer.first + i * outputs;
      const double* const v = variances + layer.first + i * outputs;
      for (Index j = 0; j < outputs; ++j) {
        mean[j] += m[j] * z;
        variance[j] += v[j] * z_square + m[j] * m[j] * z_variance;
      }
    }
  }
  return layers_.back().output;
}

const Marginals& MomentNetwork::backward(const double* means, const double* variances,
                                         const Marginals& slopes) {
  layers_.back().slopes = slopes;
  for (std::size_t l = layers_.size(); l-- > 0;) {
    const Layer& layer = layers_[l];
    const Index outputs = layer.size.outputs;
    const double* const by_mean = layer.slopes.means.data();
    const double* const by_variance = layer.slopes.variances.data();
    for (Index i = 0; i < layer.size.lines(); ++i) {
      const double z = layer.input.means[i];
      const double z_variance = layer.input.variances[i];
      const double z_square = z * z + z_variance;
      const Index first = layer.first + i * outputs;
      const double* const m = means + first;
      double* const by_m = gradient_.means.data() + first;
      double* const by_v = gradient_.variances.data() + first;
      for (Index j = 0; j < outputs; ++j)
        by_m[j] = by_mean[j] * z + 2 * z_variance * by_variance[j] * m[j];
      for (Index j = 0; j < outputs; ++j) by_v[j] = by_variance[j] * z_square;
      if (l == 0 || i == layer.size.inputs) continue;

      const double* const v = variances + first;
      double by_z = 0;
      double by_z_variance = 0;
      for (Index j = 0; j < outputs; ++j) {
        by_z += by_mean[j] * m[j] + 2 * z * by_variance[j] * v[j];
        by_z_variance += by_variance[j] * (m[j] * m[j] + v[j]);
      }
      Layer& below = layers_[l - 1];
      const double on = below.mass[i];
      const double density = below.density[i];
      below.slopes.means[i] = by_z * on + by_z_variance * 2 * z * (1 - on);
      below.slopes.variances[i] = by_z * density / 2 + by_z_variance * (on - z * density);
    }
  }
  return gradient_;
}

}  // namespace dubito::algorithms
