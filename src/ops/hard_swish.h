#pragma once

#include "dubito/value.h"

namespace dubito {

/// x times x / 6 + 1 / 2, which is held between 0 and 1 (Howard et al. 2019), in plain ops.
Value hard_swish(const Value& x);

/// The same as one node, which cannot be stored or differentiated.
Value fused_hard_swish(const Value& x);

/// That node, if `y` is a hard_swish. Else `y`.
Value with_fused_hard_swish(const Value& y);

}  // namespace dubito
