#include "app/network_fit.h"

#include <fmt/core.h>

#include "app/import_fit.h"
#include "app/model_choice.h"
#include "core/text.h"

namespace dubito {

PosteriorContents fit_network(const FitCommand& command, const Method& method,
                              const TrainingSet& set, const FitOptions& options,
                              const Console& console, const Fitter& fitter) {
  const Network network = network_for(command, set.encoding);
  if (network.kind == Network::Kind::imported) {
    return fit_imported(command, method, set, options, console, fitter);
  }
  const Model model = choose_model(command, set, network, console);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  PosteriorContents contents =
      PosteriorContents::of(fitter(model, training_data(set), method, options));
  if (console.hide_progress) console.hide_progress();
  contents.encoding = set.encoding;
  contents.record.network = network.name();
  return contents;
}

}  // namespace dubito
