#include "app/commands.h"
#include "app/predictor.h"
#include "app/scorecard.h"
#include "core/fail.h"
#include "core/text.h"

namespace dubito {

void run(const EvaluateCommand& command, const Console& console) {
  const Predictor predictor = Predictor::open(command.query);
  Scorecard scorecard(command.query.level, command.query.draws.threads,
                      predictor.encoding().target_names());
  predictor.read(command.query.data, /*with_targets=*/true, console, [&](const Examples& chunk) {
    scorecard.add(predictor.predict(chunk), chunk.targets);
  });
  if (scorecard.rows() == 0) {
    fail("no row has a value of {}, so there is nothing to score.",
         quoted_list(predictor.encoding().target_names()));
  }
  console.print(command.json ? scorecard.json() : scorecard.text());
}

}  // namespace dubito
