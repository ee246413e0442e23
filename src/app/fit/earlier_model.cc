#include "app/fit/earlier_model.h"

#include "app/networks/network.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"
#include "inference/methods/methods.h"
#include "posterior/contents.h"

namespace dubito {

FitCommand with_earlier_model(FitCommand command) {
  if (!command.from.empty()) command.earlier = Posterior::load(command.from);
  if (!command.earlier) return command;
  const PosteriorContents& earlier = PosteriorContents::of(*command.earlier);
  const FitRecord& record = earlier.record;
  if (!earlier.encoding || earlier.encoding->kind != Encoding::Kind::table ||
      !earlier.table.contains("hidden1.weight") ||
      Network::parse(record.network).kind > Network::Kind::mlp) {
    fail(
        "--from needs a boosted, gated or mlp network of a table, whose weights were sampled. "
        "Fit this one afresh.");
  }
  if (command.method == Method().name()) command.method = record.method;
  if (!method_traits(command.method).forgets_start) {
    fail("--from is for the stochastic-gradient samplers, and not for {}. Fit afresh.",
         printable(command.method));
  }
  if (command.holdout) {
    fail(
        "the model of --from may know the rows that --holdout would set aside. Leave that out, and "
        "use dubito calibrate on rows that neither fit has seen.");
  }
  if (Network::parse(command.network.value_or(record.network)).name() != record.network) {
    fail("--net is {}, but the model of --from is {}. Leave one of them out.",
         in_quotes(*command.network), printable(record.network));
  }
  command.network = record.network;
  if (command.targets.empty() && format_of(command.data) == Format::table)
    command.targets = earlier.encoding->target_names();
  if (!command.task)
    command.task = earlier.encoding->classifies() ? Task::classification : Task::regression;
  return command;
}

}  // namespace dubito
