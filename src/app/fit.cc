#include <algorithm>

#include "app/calibrating.h"
#include "app/commands.h"
#include "app/examination.h"
#include "app/fitting.h"
#include "app/health.h"
#include "app/network.h"
#include "app/paths.h"
#include "app/trial_text.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/threads.h"
#include "inference/methods.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

void check_holdout(const FitCommand& command) {
  if (command.holdout && !(*command.holdout > 0 && *command.holdout < 1)) {
    fail("--holdout is {}, but must be a fraction between 0 and 1, such as 0.1.", *command.holdout);
  }
  if (command.by_class && !command.holdout) {
    fail("--by-class calibrates on held-out rows. Add --holdout, as in --holdout 0.1.");
  }
}

TrainingSet read_training_set(const FitCommand& command, const Console& console) {
  const Dataset dataset = read_dataset(command);
  console.throw_if_interrupted();
  TrainingSet set = dataset.encode(split_for_holdout(dataset.rows, command), console);
  if (command.by_class) require_classes(set.encoding);
  return set;
}

/// Scores come first, since these rows would flatter the calibration that they taught.
Posterior use_held_out(const Posterior& posterior, const FitCommand& command,
                       const Examples& held_out, const Console& console) {
  const Predictor predictor(posterior, {.threads = command.threads});
  const Chunks rows = predictor.chunks(held_out, console);
  const Trial trial = examine(predictor, rows, {}, console);
  console.print(fmt::format("Scores on the held-out rows, before calibration:\n{}",
                            trial_text(trial, predictor.encoding().target_names(), Query{}.level)));
  return calibrate_on(predictor, rows, command.by_class, console);
}

}  // namespace

void run(const FitCommand& command, const Console& console) {
  // What can be refused without the data is refused before reading it.
  const Method method(command.method, command.method_options, command.method_choices);
  if (std::ranges::count(method_specs(), method.name(), &MethodSpec::name) == 0) {
    fail("the method {} cannot fit a network: it is for small models written in C++. Try nuts.",
         method.name());
  }
  if (command.network) Network::parse(*command.network);
  thread_count(command.threads);
  check_holdout(command);
  require_model_output(command.output, command.data.path);

  const TrainingSet set = read_training_set(command, console);
  const Posterior posterior = fit_set(command, method, set, console);
  // Saved at once, so that nothing which follows can lose the fit. A pipe takes only one model.
  const bool can_replace = !std::filesystem::is_other(command.output);
  if (!command.holdout || can_replace) posterior.save(command.output);
  if (command.holdout && can_replace) console.note("Saved the model, as yet without calibration.");
  console.remark(describe_health(*PosteriorContents::of(posterior).health));
  for (const std::string& warning : posterior.warnings()) console.warn(warning);
  if (command.holdout) use_held_out(posterior, command, set.held_out, console).save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
}

}  // namespace dubito
