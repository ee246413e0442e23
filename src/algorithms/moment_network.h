#pragma once

#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito::algorithms {

/// Of independent numbers, or else the derivatives by those two.
struct Marginals {
  std::vector<double> means;
  std::vector<double> variances;

  Marginals() = default;
  explicit Marginals(Index size) : means(size), variances(size) {}
};

/// Its weights lie as [inputs][outputs], and then its bias as one more line.
struct LayerSize {
  Index inputs = 0;
  Index outputs = 0;
  bool has_bias = false;

  [[nodiscard]] Index lines() const { return inputs + (has_bias ? 1 : 0); }
};

/// Passes means and variances through dense layers of independent Gaussian weights, with ReLU
/// between them. Each unit's input is taken to be Gaussian and independent of the others', which
/// is exact up to the outputs of a network with one hidden layer.
class MomentNetwork {
 public:
  explicit MomentNetwork(std::span<const LayerSize> sizes);

  /// The outputs' moments. The weights are those of all the layers, end to end.
  const Marginals& forward(const double* means, const double* variances, const double* input);

  /// Turns the derivatives by the last forward pass's outputs into those by the weights.
  const Marginals& backward(const double* means, const double* variances, const Marginals& slopes);

 private:
  struct Layer {
    LayerSize size;
    Index first = 0;  ///< Of its weights.
    Marginals input;
    Marginals output;
    Marginals slopes;  ///< By the output.

    // For ReLU of each output, with a = mean / sd.
    std::vector<double> mass;     ///< Phi(a)
    std::vector<double> density;  ///< phi(a) / sd
  };

  static void rectify(Layer& layer, Marginals& rectified);

  std::vector<Layer> layers_;
  Marginals gradient_;
};

}  // namespace dubito::algorithms
