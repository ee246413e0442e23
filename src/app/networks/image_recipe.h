#pragma once

#include "app/networks/network_problem.h"

namespace dubito {

/// How `resnet` is fitted, where the command leaves that open.
struct ImageRecipe {
  Method method;
  FitOptions options;
  std::vector<Augmentation> augmentations;

  /// Of a small set, on which a pilot is much like the fit: the temperature or the stretches that
  /// suited the rows which it left out.
  std::vector<double> factors{};
};

/// Sizes the fit to the rows. Short pilot fits choose the sampler's temperature, and the
/// augmentations that leave the target as it is.
ImageRecipe image_recipe(const FitCommand& command, const Method& method, const TrainingSet& set,
                         Network network, const LikelihoodSpec* likelihood, FitOptions options,
                         const Console& console);

}  // namespace dubito
