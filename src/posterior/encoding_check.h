#pragma once

#include <optional>

#include "core/fail.h"
#include "posterior/contents.h"

namespace dubito {

/// Throws unless the outcome has the parameters and shapes that the encoding's target calls for.
inline void check_encoding(const Encoding& encoding, const std::optional<Outcome>& outcome) {
  const auto has = [&](const std::string& name, const Shape& wanted) {
    return outcome && outcome->parameters.contains(name) &&
           outcome->parameters.at(name).shape() == wanted;
  };
  const Shape shape = encoding.target_shape();
  if (!(encoding.classifies() ? has("logits", {std::ssize(encoding.classes)})
                              : has("location", shape) && has("scale", shape))) {
    fail("its graph does not predict the target that its encoding describes.");
  }
}

}  // namespace dubito
