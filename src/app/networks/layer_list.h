#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "dubito/model.h"
#include "dubito/ops.h"

/// A network written out on the command line, as "conv:32:3,pool:2,dense:128". The grammar is in
/// docs/command-line.md, and is a promise: add kinds and named options, and change none.
namespace dubito {

struct Layer {
  enum class Kind { conv, pool, avgpool, dense, lstm, gru, norm, res, embed, transformer };
  using Activation = Value (*)(const Value&);

  std::string text{};  ///< As it was written.
  Kind kind = Kind::dense;
  Index width = 0;  ///< Filters or units, or the window of a residual block.

  Index count = 0;  ///< The entries of an embedding, or the heads of a transformer.
  /// {height, width}. A pool has none if it takes the whole image.
  std::optional<std::array<Index, 2>> window{};
  Sliding sliding{};
  Activation activation = nullptr;

  [[nodiscard]] bool is_recurrent() const { return kind == Kind::lstm || kind == Kind::gru; }
};

/// In the order of Layer::Kind.
std::vector<std::string> layer_kind_names();

/// Throws InputError, naming the layer at fault.
std::vector<Layer> parse_layers(const std::string& text);

}  // namespace dubito
