#pragma once

#include "app/commands.h"
#include "encoding/encoding.h"
#include "onnx/network.h"

/// Importing a command's network for its data: at what size, with which head, and how much of it is
/// random.
namespace dubito {

struct Imported {
  onnx::Network network;
  Shape row;  ///< What it is fed. Images are resized to that, with their channels last.
  bool has_new_head = false;
  nn::Import random{};

  /// A pass over the rows takes seconds, so it is made as seldom as can be.
  [[nodiscard]] bool is_large() const;
  [[nodiscard]] bool freezes_a_part() const {
    return random.last_layers > 0 && random.adapter_rank == 0;
  }
  /// Its only random layer reads a vector, whose size owes nothing to the number of tokens.
  [[nodiscard]] bool suits_any_length() const;
};

/// Only `length` tokens of any padded inputs are read, if that is given.
Imported open_network(const FitCommand& command, const Encoding& encoding,
                      std::optional<Index> length = {});

onnx::Signature signature_of(const FitCommand& command);

/// The [height, width, channels] to decode pictures at, if the network has a say.
std::optional<Shape> network_image_shape(const FitCommand& command);

/// Whether images of that shape are those of a network that was pretrained on photographs.
bool is_photograph(const Shape& image);

/// The outputs that each row, token or pixel has.
Index outputs_of(const onnx::Network& network, const Encoding& encoding);

}  // namespace dubito
