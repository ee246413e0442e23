#include "model/guides/score_function.h"

#include "ops/internal.h"

namespace dubito {

Value score_surrogate(const Value& draw, const Rival& rival, std::span<const Value> terms,
                      const Value& row_weight) {
  const std::vector<Value> rival_terms =
      rewrite(terms, [&](const Node& original, const Value& rebuilt) {
        return &original == &Node::of(draw) ? rival.draw : rebuilt;
      });
  Value advantage = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // Rao-Blackwellisation: a term that the rewrite left alone is not downstream.
    if (&Node::of(terms[i]) == &Node::of(rival_terms[i])) continue;
    const Value gain = terms[i] - rival_terms[i];
    advantage =
        advantage + (gain.per_row() && !draw.per_row() ? row_weight * sum_rows(gain) : gain);
  }
  return stop_gradient(advantage / 2) * (rival.log_odds - stop_gradient(rival.log_odds));
}

}  // namespace dubito
