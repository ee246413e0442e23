#include "app/model_choice.h"

#include <algorithm>

#include "app/paths.h"
#include "core/fail.h"

namespace dubito {
namespace {

/// The share of the rows that the commonest value fills.
double commonest_share(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  Index most = 0;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::upper_bound(run, values.end(), *run);
    most = std::max<Index>(most, end - run);
    run = end;
  }
  return static_cast<double>(most) / static_cast<double>(values.size());
}

/// Student-t collapses onto a value that many rows share, so ties call for a Gaussian.
nn::Likelihood choose_likelihood(const FitCommand& command, const TrainingSet& set,
                                 const Console& console) {
  check_likelihood(command, set.encoding);
  if (command.likelihood) return *command.likelihood;
  if (set.encoding.classifies()) return {};
  double share = 0;
  const std::size_t count = set.encoding.targets.size();
  for (std::size_t k = 0; k < count; ++k) {
    std::vector<double> values(set.training.rows());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = set.training.targets[i * count + k];
    share = std::max(share, commonest_share(std::move(values)));
  }
  if (share <= 0.2) {
    console.remark("Likelihood: student-t.");
    return nn::Likelihood::student_t;
  }
  console.remark(fmt::format(
      "Likelihood: normal-varying, because one value fills {:.0f}% of the rows.", 100 * share));
  return nn::Likelihood::normal_varying;
}

}  // namespace

Network network_for(const FitCommand& command, const Encoding& encoding) {
  return command.network ? Network::parse(*command.network) : Network::default_for(encoding.kind);
}

void check_likelihood(const FitCommand& command, const Encoding& encoding) {
  if (!command.likelihood || !encoding.classifies()) return;
  fail("--likelihood is for regression, but the task is classification. Remove it{}.",
       format_of(command.data) != Format::folder ? ", or pass --task regression" : "");
}

Model choose_model(const FitCommand& command, const TrainingSet& set, const Network& network,
                   const Console& console) {
  return build_model(set.encoding, network, choose_likelihood(command, set, console));
}

}  // namespace dubito
