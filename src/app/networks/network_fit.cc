#include "app/networks/network_fit.h"

#include <fmt/format.h>

#include "app/networks/import_fit.h"
#include "app/networks/likelihood_choice.h"
#include "app/tables/unknowns.h"
#include "core/text.h"

namespace dubito {

PosteriorContents fit_network(const FitCommand& command, const Method& method,
                              const TrainingSet& set, const FitOptions& options,
                              const Console& console, const Fitter& fitter) {
  const Network network = network_for(command, set.encoding);
  if (network.kind == Network::Kind::imported) {
    return fit_imported(command, method, set, options, console, fitter);
  }
  const NetworkProblem problem = choose_problem(command, set, network, options, console);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  PosteriorContents contents = problem.adopt(fitter(problem.model, problem.data, method, options));
  if (console.hide_progress) console.hide_progress();
  contents.record.network = network.name();
  if (set.encoding.imputes) {
    const LikelihoodSpec* likelihood = problem.likelihood;
    const bool shows_location = likelihood != nullptr && likelihood->parameters[0].units ==
                                                             LikelihoodParameter::Units::location;
    allow_for_unknowns(contents, set.training.inputs,
                       shows_location ? problem.data.at(Encoding::target_site).values<double>()
                                      : std::span<const double>(),
                       options.threads);
  }
  return contents;
}

}  // namespace dubito
