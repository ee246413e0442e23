#pragma once

#include <optional>

#include "model/guides/guide.h"

namespace dubito {

struct DropoutRates {
  std::optional<double> rate{};  ///< By default it depends on each layer's fan-in.
  bool dense_only = false;       ///< Convolutions keep all their inputs.
};

/// MC dropout (Gal and Ghahramani 2016): a point for each site, and a mask on the input of each
/// weight layer. A mask is named after its layer, so a recurrent layer keeps one for the whole
/// sequence. Throws InputError if the model has no such layer. The model must outlive the guide.
/// If `sites` names any, it masks their layers alone.
///
/// An imported network that has points of dropout gets its masks there instead, at their own rates.
BoundGuide dropout_guide(const Model& model, const Data& data, const DropoutRates& rates,
                         const SiteNames& sites = {});

}  // namespace dubito
