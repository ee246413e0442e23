#pragma once

#include "dubito/model.h"
#include "graph/passes.h"

namespace dubito {

/// A model without the work on each row that no site changes, such as frozen layers. That can then
/// be done once for all of a fit's steps.
struct RemainingModel {
  Model model;
  Bindings inputs;  ///< Each of its inputs, in terms of the whole model's.
};

RemainingModel without_fixed_work(const Model& whole);

}  // namespace dubito
