#pragma once

#include <filesystem>

#include "dubito/model.h"

/// Networks that were trained elsewhere, as docs/onnx.md describes.
namespace dubito::nn {

struct Import {
  bool last_layer_only = false;  ///< The other layers keep their trained weights.

  /// A weight's prior is Normal around its trained value, and this many times as wide as the root
  /// mean square of its layer's weights.
  double prior_width = 0.3;
  Index last_layers = 0;  ///< If positive, only so many of the last are random.
  /// If positive, each other layer gains a random change of this rank (Hu et al. 2022).
  Index adapter_rank = 0;
  std::string output{};  ///< By default the one named "logits", or else the first.
};

/// The output of an ONNX network for `x`, without a final Softmax, LogSoftmax or Sigmoid. Each of
/// its layers declares the sites NAME.weight and NAME.bias, which start at their trained values.
///
/// `x` must be scaled as in training. An image is [height, width, channels], though the file's has
/// its channels first. Throws InputError for a file that cannot be imported.
Value from_onnx(Model& model, const std::filesystem::path& path, const Value& x,
                const Import& options = {});

/// The same for a network of several inputs, each in the shape that the file gives a row.
Value from_onnx(Model& model, const std::filesystem::path& path,
                const std::map<std::string, Value>& inputs, const Import& options = {});

}  // namespace dubito::nn
