#pragma once

#include <string>
#include <vector>

#include "dubito/nn.h"
#include "posterior/encoding.h"

namespace dubito {

/// A stock network, as --net names it.
struct Network {
  enum class Kind { gated, mlp, lenet5 };

  Kind kind = Kind::gated;
  std::vector<Index> widths{};

  /// Reads "gated:50,50", "mlp:100" or "lenet5".
  static Network parse(const std::string& text);
  static Network default_for(Encoding::Kind data);

  [[nodiscard]] std::string name() const;
};

/// What a model needs to know beyond the encoding.
struct ModelChoices {
  Network network{};
  nn::Likelihood likelihood = nn::Likelihood::student_t;
  Scaling pixel_scaling{};
};

/// The network between the encoding's input and its target. Images are standardised within the
/// graph, so that they can stay bytes in memory.
Model build_model(const Encoding& encoding, const ModelChoices& choices);

}  // namespace dubito
