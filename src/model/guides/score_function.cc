#include "model/guides/score_function.h"

#include "ops/internal.h"

namespace dubito {

Value score_surrogate(const Value& draw, const SecondDraw& second_draw,
                      std::span<const Value> terms, const Value& row_weight) {
  const Node& rivalled = Node::of(second_draw.replaces ? *second_draw.replaces : draw);
  const std::vector<Value> second_terms =
      rewrite(terms, [&](const Node& original, const Value& rebuilt) {
        return &original == &rivalled ? second_draw.draw : rebuilt;
      });
  Value advantage = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // Rao-Blackwellisation: a term that the rewrite left alone is not downstream.
    if (&Node::of(terms[i]) == &Node::of(second_terms[i])) continue;
    const Value gain = terms[i] - second_terms[i];
    advantage =
        advantage + (gain.per_row() && !draw.per_row() ? row_weight * sum_rows(gain) : gain);
  }
  return stop_gradient(advantage / 2) *
         (second_draw.log_odds - stop_gradient(second_draw.log_odds));
}

}  // namespace dubito
