#include "app/held_out.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/predictor.h"
#include "app/scorecard.h"

namespace dubito {

void score_held_out(const Posterior& posterior, const FitCommand& command, const Examples& held_out,
                    const Console& console) {
  const Predictor predictor(posterior, {.seed = command.seed, .threads = command.threads});
  Scorecard scorecard(Query{}.level, command.threads, predictor.encoding().target_names());
  for (Index first = 0; first < held_out.rows(); first += predictor.chunk_rows()) {
    console.throw_if_interrupted();
    const Index count = std::min(predictor.chunk_rows(), held_out.rows() - first);
    const Examples chunk = held_out.slice(first, count);
    scorecard.add(predictor.predict(chunk), chunk.targets);
  }
  console.print(fmt::format("Scores on the held-out rows:\n{}", scorecard.text()));
}

}  // namespace dubito
