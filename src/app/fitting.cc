#include "app/fitting.h"

#include "app/health.h"
#include "app/network_fit.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

/// What the command does not want for itself goes to the console.
Checkpoints speaking(Checkpoints checkpoints, const Console& console) {
  const auto through = [&console](void (Console::*say)(std::string_view) const) {
    return [&console, say](const std::string& message) {
      if (console.hide_progress) console.hide_progress();
      (console.*say)(message);
    };
  };
  if (!checkpoints.note) checkpoints.note = through(&Console::note);
  if (!checkpoints.warn) checkpoints.warn = through(&Console::warn);
  return checkpoints;
}

FitOptions fit_options(const FitCommand& command, const Console& console) {
  return {.steps = command.steps,
          .warmup = command.warmup,
          .keep = command.keep,
          .batch = command.batch,
          .chains = command.chains,
          .seed = command.seed,
          .threads = command.threads,
          .precision = command.precision,
          .progress =
              [&console](const Progress& progress) {
                if (console.show_progress && !console.quiet) console.show_progress(progress);
                return !console.should_stop();
              },
          .checkpoints = speaking(command.checkpoints, console)};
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
