#pragma once

#include <string>
#include <vector>

#include "app/commands.h"
#include "app/layer_list.h"
#include "dubito/nn.h"
#include "posterior/encoding.h"

namespace dubito {

/// A network, as --net names it.
struct Network {
  enum class Kind { gated, mlp, lenet5, layers };

  Kind kind = Kind::gated;
  std::vector<Index> widths{};
  std::vector<Layer> layers{};

  /// Reads "gated:50,50", "mlp:100", "lenet5" or a layer list.
  static Network parse(const std::string& text);
  static Network default_for(Encoding::Kind data);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool starts_recurrent() const {
    return !layers.empty() && layers[0].is_recurrent();
  }
};

/// Changes an encoding that was just learned, where the command's network needs that.
void suit_network(Encoding& encoding, const FitCommand& command);

/// The network between the encoding's inputs and its target.
Model build_model(const Encoding& encoding, const Network& network, nn::Likelihood likelihood);

}  // namespace dubito
