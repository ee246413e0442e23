#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/commands.h"
#include "app/networks/layer_list.h"
#include "dubito/nn.h"
#include "encoding/encoding.h"

namespace dubito {

class BoostedInputs;
struct LikelihoodSpec;

/// A network, as --net names it.
struct Network {
  enum class Kind { boosted, gated, mlp, lenet5, resnet, layers, imported };

  Kind kind = Kind::gated;
  std::vector<Index> widths{};
  std::vector<Layer> layers{};
  std::filesystem::path file{};
  std::vector<Augmentation> augmentations{};       ///< Of the images that it is fitted to.
  std::shared_ptr<const BoostedInputs> boosted{};  ///< Without these, `boosted` is `gated`.
  bool has_unit_effects = true;

  /// Reads "boosted:50,50", "mlp:100", "resnet" or the like, a layer list or an .onnx file's path.
  static Network parse(const std::string& text);
  static Network default_for(const Encoding& encoding);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool starts_with(Layer::Kind first) const {
    return !layers.empty() && layers[0].kind == first;
  }
  [[nodiscard]] bool starts_on_steps() const {
    return starts_with(Layer::Kind::transformer) || (!layers.empty() && layers[0].is_recurrent());
  }
};

/// The one that the command names, or the usual one for such data.
Network network_for(const FitCommand& command, const Encoding& encoding);

bool imports_network(const FitCommand& command);

/// Of the features and the fit: float32, unless the command or an imported network asks for more.
ElementType element_type_for(const FitCommand& command);

/// Throws what is wrong with the command's network, as far as that shows without the data.
void check_network(const FitCommand& command);

/// Changes an encoding that was just learned, where the command's network needs that.
void suit_network(Encoding& encoding, const FitCommand& command);

/// A stock network between the encoding's inputs and its target.
/// A classifier takes no likelihood.
Model build_model(const Encoding& encoding, const Network& network,
                  const LikelihoodSpec* likelihood, bool has_censored = false);

}  // namespace dubito
