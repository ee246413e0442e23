#include "app/commands.h"
#include "app/health.h"
#include "app/held_out.h"
#include "app/model_choice.h"
#include "app/network.h"
#include "app/paths.h"
#include "app/training_set.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/threads.h"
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

Posterior with_encoding(const Posterior& posterior, const Encoding& encoding,
                        const Network& network) {
  PosteriorContents contents = PosteriorContents::of(posterior);
  contents.encoding = encoding;
  contents.record.network = network.name();
  rescale_health(contents);
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace

void run(const FitCommand& command, const Console& console) {
  // What can be refused without the data is refused before reading it.
  const Method method(command.method, command.method_options, command.method_choices);
  std::optional<Network> chosen_network;
  if (command.network) chosen_network = Network::parse(*command.network);
  thread_count(command.threads);
  if (command.output.empty() || command.output == "-") {
    fail("name the model's file with -o, as in -o model.dubito.");
  }
  require_output(command.output, {command.data.path});

  const TrainingSet set = read_training_set(command, console);
  const Network network = chosen_network.value_or(Network::default_for(set.encoding.kind));
  const Model model = choose_model(command, set, network, console);
  const FitOptions options = fit_options(command, console);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  const Posterior posterior =
      with_encoding(fit(model, training_data(set), method, options), set.encoding, network);
  if (console.hide_progress) console.hide_progress();

  posterior.save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
  console.remark(describe_health(*PosteriorContents::of(posterior).health));
  for (const std::string& warning : posterior.warnings()) console.warn(warning);
  if (command.holdout) score_held_out(posterior, command, set.held_out, console);
}

}  // namespace dubito
