#pragma once

#include <string>
#include <vector>

#include "dubito/model.h"

/// Layers and stock networks: functions that declare sites, as any hand-written model does.
namespace dubito::nn {

/// Weights have the prior Normal(0, prior_scale / sqrt(fan-in)) and start with a spread of
/// start_scale / sqrt(fan-in). Biases have the prior Normal(0, 1) and start at 0.
struct Dense {
  Index units = 1;
  double prior_scale = 2;
  double start_scale = 1;
};

/// Declares the sites `name`.weight and `name`.bias, and acts on the last axis of `x`.
Value dense(Model& model, const std::string& name, const Value& x, const Dense& options);

/// Square filters, with the priors of Dense.
struct Conv {
  Index filters = 1;
  Index kernel = 3;
  Index stride = 1;
  Index padding = 0;
  double prior_scale = 2;
  double start_scale = 1;
};

/// Declares `name`.weight and `name`.bias. The image is [height, width, channels].
Value conv(Model& model, const std::string& name, const Value& image, const Conv& options);

// A network gives its last hidden layer, to which a head below adds the likelihood.

/// ReLU layers `name`1, `name`2, ... of the given widths, on `x` flattened.
Value mlp(Model& model, const Value& x, const std::vector<Index>& widths,
          const std::string& name = "hidden");

/// An MLP with a half-Cauchy gate on each input, which switches useless inputs off.
Value gated(Model& model, const Value& x, const std::vector<Index>& widths,
            const std::string& name = "hidden");

/// LeNet-5 with ReLU and max pooling, for images of at least 12 x 12.
Value lenet5(Model& model, const Value& image);

/// Declares the site `name`, categorical over `classes`.
Value classification_head(Model& model, const std::string& name, const Value& features,
                          Index classes);

enum class Likelihood {
  student_t,       ///< Heavy tails, and a scale that varies with the input.
  normal_varying,  ///< Gaussian, with that scale.
  normal,          ///< Gaussian, with one scale for all rows.
};

/// Declares the real-valued site `name`. The priors suit a target with mean 0 and sd 1.
Value regression_head(Model& model, const std::string& name, const Value& features,
                      Likelihood likelihood = Likelihood::student_t);

}  // namespace dubito::nn
