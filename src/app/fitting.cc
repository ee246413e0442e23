#include "app/fitting.h"

#include "app/health.h"
#include "app/network_fit.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

FitOptions fit_options(const FitCommand& command, const Console& console) {
  return {.steps = command.steps,
          .warmup = command.warmup,
          .keep = command.keep,
          .batch = command.batch,
          .chains = command.chains,
          .seed = command.seed,
          .threads = command.threads,
          .precision = command.precision,
          .progress = [&console](const Progress& progress) {
            if (console.show_progress && !console.quiet) console.show_progress(progress);
            return !console.should_stop();
          }};
}

}  // namespace

Posterior fit_set(const FitCommand& command, const Method& method, const TrainingSet& set,
                  const Console& console) {
  PosteriorContents contents =
      fit_network(command, method, set, fit_options(command, console), console);
  contents.record.fingerprint = set.training.fingerprint() + set.held_out.fingerprint();
  rescale_health(contents);
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace dubito
