#include "app/fit/fitting.h"

#include "app/fit/health.h"
#include "app/networks/network_fit.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

FitOptions fit_options(const FitCommand& command) {
  return {.steps = command.steps,
          .warmup = command.warmup,
          .keep = command.keep,
          .batch = command.batch,
          .chains = command.chains,
          .seed = command.seed,
          .threads = command.threads,
          .precision = command.precision,
          .checkpoints = command.checkpoints};
}

}  // namespace

FitOptions reporting_to(const Console& console, FitOptions options) {
  options.progress = [&console](const Progress& progress) {
    if (console.show_progress && !console.quiet) console.show_progress(progress);
    return !console.should_stop();
  };
  const auto through = [&console](void (Console::*say)(std::string_view) const) {
    return [&console, say](const std::string& message) {
      if (console.hide_progress) console.hide_progress();
      (console.*say)(message);
    };
  };
  Checkpoints& checkpoints = options.checkpoints;
  if (!checkpoints.note) checkpoints.note = through(&Console::note);
  if (!checkpoints.warn) checkpoints.warn = through(&Console::warn);
  return options;
}

Posterior fit_set(const FitCommand& command, const Method& method, const TrainingSet& set,
                  const Console& console, const Fitter& fitter) {
  PosteriorContents contents = fit_network(
      command, method, set, reporting_to(console, fit_options(command)), console, fitter);
  contents.record.fingerprint = (set.fingerprint ? *set.fingerprint : set.training.fingerprint()) +
                                set.held_out.fingerprint();
  contents.fitted_rows = set.fitted ? *set.fitted : fitted_rows_of(set.training);
  rescale_health(contents, set.training.targets);
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace dubito
