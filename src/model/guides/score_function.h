#pragma once

#include "model/guides/guide.h"

namespace dubito {

/// A term that is always 0, and whose gradient is the score-function estimate for one site's guide:
///   (f(z) - f(z')) * (grad log q(z) - grad log q(z')) / 2,
/// where z is the site's `draw`, z' a second draw and f the sum of the terms downstream of z. Each
/// draw is the other's baseline (Kool, van Hoof and Welling 2019), and they share the batch and all
/// other noise. The result is per row if the draw is, and each row's draw then answers for that
/// row's terms alone.
///
/// `terms` are the objective's summands. For a global draw, those per row count `row_weight` times.
Value score_surrogate(const Value& draw, const SecondDraw& second_draw,
                      std::span<const Value> terms, const Value& row_weight);

}  // namespace dubito
