#include "app/networks/network_problem.h"

#include <set>

#include "app/boosted/boosted.h"
#include "app/networks/class_site.h"
#include "core/shape.h"
#include "model/observations.h"
#include "posterior/fitting_family.h"

namespace dubito {
namespace {

/// Rows that were cut off at one value, as at the end of a study, show no pile or bound there.
void learn_likelihood(const LikelihoodSpec& likelihood, const TrainingSet& set, Index k,
                      TargetEncoding& target) {
  const std::vector<double>& censored = set.training.censored;
  std::vector<double> values;
  std::set<double> cuts;
  for (std::size_t i = 0; const double y : target_values(set, k)) {
    if (censored.empty() || censored[i++] == 0 || cuts.insert(y).second) values.push_back(y);
  }
  likelihood.learn(target, values);
  const auto highest = target.constants.find("highest");
  if (highest != target.constants.end() && cuts.lower_bound(highest->second) != cuts.end())
    target.constants.erase(highest);
}

void add_targets(const TrainingSet& set, const Encoding& encoding, const LikelihoodSpec& likelihood,
                 Data& data) {
  const Examples& rows = set.training;
  const std::size_t targets = encoding.targets.size();
  std::vector<double> values;
  std::vector<double> lower;
  std::vector<double> upper;
  for (std::size_t i = 0; i < rows.targets.size(); ++i) {
    const bool is_censored = !rows.censored.empty() && rows.censored[i] != 0;
    const ObservedTarget observed =
        likelihood.observed(encoding.targets[i % targets], rows.targets[i], is_censored);
    values.push_back(observed.value);
    if (likelihood.observe == nullptr) continue;
    lower.push_back(observed.lower);
    upper.push_back(observed.upper);
  }
  const Shape shape = concatenated({rows.rows()}, encoding.target_shape());
  data[Encoding::target_site] = Tensor(shape, std::move(values));
  const std::vector<std::string> names = observation_inputs(likelihood, !rows.censored.empty());
  if (names.size() == 1) data[names[0]] = Tensor(shape, rows.censored);
  if (names.size() < 2) return;
  data[names[0]] = Tensor(shape, std::move(lower));
  data[names[1]] = Tensor(shape, std::move(upper));
}

}  // namespace

void NetworkProblem::build(const TrainingSet& set, const Network& network) {
  model = build_model(encoding, network, likelihood, !set.training.censored.empty());
  boosted = network.boosted;
  add_row_inputs(set, model, data, boosted ? boosted->evidence() : 1);
  if (boosted) data.insert(boosted->training().begin(), boosted->training().end());
}

PosteriorContents NetworkProblem::adopt(const Posterior& fitted) const {
  PosteriorContents contents = PosteriorContents::of(fitted);
  contents.encoding = encoding;
  if (likelihood != nullptr) drop_observations(*contents.outcome, *likelihood);
  if (boosted) boosted->connect(contents);
  forget_unknown_positions(contents);
  return contents;
}

std::vector<double> target_values(const TrainingSet& set, Index target) {
  std::vector<double> values(set.training.rows());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = set.training.targets[i * set.encoding.targets.size() + target];
  return values;
}

void add_row_inputs(const TrainingSet& set, Model& model, Data& data, double evidence) {
  const auto add = [&](const char* name, std::vector<double> values) {
    if (values.empty()) return;
    model.input(name);
    data[name] = Tensor({set.training.rows()}, std::move(values));
  };
  std::vector<double> weights = row_weights(set);
  if (evidence != 1) weights.resize(set.training.rows(), 1);
  for (double& weight : weights) weight *= evidence;
  add(weight_input, std::move(weights));
  add(group_input, {set.groups.begin(), set.groups.end()});
}

NetworkProblem pose_problem(const TrainingSet& set, const Network& network,
                            const LikelihoodSpec* likelihood) {
  NetworkProblem problem{.encoding = set.encoding, .likelihood = likelihood};
  Encoding& encoding = problem.encoding;
  if (likelihood == nullptr) {
    problem.data = training_data(set);
  } else {
    for (Index k = 0; k < std::ssize(encoding.targets); ++k)
      learn_likelihood(*likelihood, set, k, encoding.targets[k]);
    problem.data = set.training.graph_inputs(encoding);
    add_targets(set, encoding, *likelihood, problem.data);
  }
  problem.build(set, network);
  return problem;
}

}  // namespace dubito
