#pragma once

#include <optional>

#include "core/fail.h"
#include "core/shape.h"
#include "posterior/contents.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {

/// Throws unless the outcome has the parameters and shapes that the encoding's target calls for.
inline void check_encoding(const Encoding& encoding, const std::optional<Outcome>& outcome) {
  const auto has = [&](const std::string& name, const Shape& wanted) {
    return outcome && outcome->parameters.contains(name) &&
           outcome->parameters.at(name).shape() == wanted;
  };
  const Shape shape = encoding.target_shape();
  const LikelihoodSpec* likelihood = outcome ? likelihood_of(*outcome) : nullptr;
  const auto is_given = [&](const LikelihoodParameter& parameter) {
    return parameter.usual ? !outcome->parameters.contains(parameter.name)
                           : has(parameter.name, shape);
  };
  const auto has_the_shape = [&](const auto& entry) { return entry.second.shape() == shape; };
  if (!(encoding.classifies()
            ? has("logits", concatenated(encoding.label_shape, Shape{std::ssize(encoding.classes)}))
            : likelihood != nullptr && std::ranges::all_of(outcome->parameters, has_the_shape) &&
                  std::ranges::all_of(layout_of(*likelihood, *outcome), is_given))) {
    fail("its graph does not predict the target that its encoding describes.");
  }
}

}  // namespace dubito
