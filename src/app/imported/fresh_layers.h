#pragma once

#include <functional>

#include "app/imported/import_check.h"

/// The layers of an imported network that were never trained, as a new head, and their priors.
namespace dubito {

/// Sets is_fresh on the last layers, if they hold a random start or the network knows nothing.
/// Returns how many. Warnings that this explains are taken from `check`.
Index mark_fresh_layers(onnx::Network& network, ImportCheck& check);

/// A prior for the last layer, under which features of that root mean square give outputs of the
/// targets' own size.
onnx::FreshPrior head_prior(const onnx::Network& network, double feature_size,
                            const Encoding& encoding, const ImportOptions& import);

struct HeadTuning {
  double factor = 1;  ///< Of the prior's scale.
  std::size_t method = 0;
  std::vector<double> calibration{};  ///< The factors that the held-out rows ask for.
};

/// The factor at which the model's posterior best predicts held-out rows of `data`, under the first
/// of `methods` unless a later one is clearly better. Rows of one of the `groups`, if there
/// are any, are held out together. A classifier that `calibrates` is judged at its best
/// temperature.
HeadTuning cross_validate_head(const std::function<Model(double factor)>& model_at,
                               const Data& data, std::span<const Index> groups,
                               std::span<const Method> methods, bool calibrates,
                               const FitOptions& options, const Console& console);

}  // namespace dubito
