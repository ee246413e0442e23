#pragma once

#include <optional>
#include <span>

#include "core/words.h"
#include "dubito/model.h"
#include "dubito/nn.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito::nn {

inline WordTable<Likelihood> words_of(Likelihood /*any*/) {
  return {{"student-t", Likelihood::student_t},
          {"normal-varying", Likelihood::normal_varying},
          {"normal", Likelihood::normal}};
}

struct HeadOptions {
  std::span<const TargetEncoding> targets{};  ///< With their constants, if the likelihood has any.
  std::optional<Value> effect{};              ///< Added to the location or the logits.
  std::optional<Value> log_exposure{};        ///< Likewise.
  std::vector<Value> observations{};          ///< As fitting_distribution takes them.
};

/// Declares the site `name`, of the targets' shape, and the likelihood's own sites.
Value likelihood_head(Model& model, const std::string& name, const Value& features,
                      const LikelihoodSpec& likelihood, const HeadOptions& options);

/// As the public classification_head, with an effect.
Value class_head(Model& model, const std::string& name, const Value& features, Index classes,
                 const std::optional<Value>& effect);

/// A random effect of that shape for each of `units`, with a spread that is learnt. `unit` counts
/// from 0.
Value unit_effect(Model& model, const Value& unit, Index units, const Shape& shape);

}  // namespace dubito::nn
