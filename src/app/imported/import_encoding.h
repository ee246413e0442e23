#pragma once

#include "app/datasets/training_set.h"
#include "app/imported/opening.h"

/// Between a user's data and the two ends of an imported network.
namespace dubito {

/// Makes the columns and the classes those of the network. Throws InputError if they cannot be.
void suit_import(Encoding& encoding, const FitCommand& command);

/// The usual scaling of photographs, which ImageNet set.
ImportOptions with_photograph_scaling(ImportOptions options);

/// The one that the options name, or the usual one for such data.
InputScaling input_scaling_for(const ImportOptions& options, const TrainingSet& set);

struct Moments {
  std::vector<double> means;
  std::vector<double> deviations;  ///< With no correction for bias, and 1 for a constant.
};

/// Of each channel of `numbers`, which are laid out as [..., channels, run].
Moments moments_of(const Tensor& numbers, Index channels, Index run);

/// What the network is given, from the graph's input `encoded`.
Value network_input(const Imported& imported, const Value& encoded, const TrainingSet& set,
                    const ImportOptions& options);

/// The end of the network that gives logits, or a regression's means.
Value network_end(const onnx::Network& network, const Encoding& encoding);

/// From that end, a logit for each class or label, or the means in the targets' own units.
Value prediction_from(const Value& end, const Encoding& encoding, const ImportOptions& options);

/// As "(pixel / 255 - 0.5) / 0.25".
std::string describe_scaling(const TrainingSet& set, const ImportOptions& options);

}  // namespace dubito
