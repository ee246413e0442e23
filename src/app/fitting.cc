#include "app/fitting.h"

#include <fmt/core.h>

#include "app/health.h"
#include "app/model_choice.h"
#include "core/text.h"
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
  const Network network = network_for(command, set.encoding);
  const Model model = choose_model(command, set, network, console);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  PosteriorContents contents =
      PosteriorContents::of(fit(model, training_data(set), method, fit_options(command, console)));
  if (console.hide_progress) console.hide_progress();
  contents.encoding = set.encoding;
  contents.record.network = network.name();
  contents.record.fingerprint = set.training.fingerprint() + set.held_out.fingerprint();
  rescale_health(contents);
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace dubito
