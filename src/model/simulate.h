#pragma once

#include "core/key.h"
#include "dubito/model.h"

namespace dubito {

/// Ancestral sampling, as dubito/simulate.h describes it. The global sites that `given` names take
/// their values from there, as [draws, shape...].
Data simulate(const Model& model, const Data& data, const Data& given, Index draws, Key key);

}  // namespace dubito
