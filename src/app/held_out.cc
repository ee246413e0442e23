#include "app/held_out.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/predictor.h"
#include "app/scorecard.h"

namespace dubito {

void score_held_out(const Posterior& posterior, const FitCommand& command, const Examples& held_out,
                    const Console& console) {
  const Predictor predictor(posterior, {.seed = command.seed, .threads = command.threads});
  Scorecard scorecard(Query{}.level, command.threads);
  for (Index first = 0; first < held_out.rows(); first += predictor.chunk_rows()) {
    console.throw_if_interrupted();
    const Index count = std::min(predictor.chunk_rows(), held_out.rows() - first);
    scorecard.add(predictor.predict(held_out.inputs.rows(first, count)),
                  std::span(held_out.targets).subspan(first, count));
  }
  console.print(fmt::format("Scores on the held-out rows:\n{}", scorecard.text()));
}

}  // namespace dubito
