// Student's t is quick and sharp, but its mean is its mode. So it serves only where a pilot fit
// shows noise that is symmetric, has one hump and stays clear of the target's bounds.

#include "app/networks/likelihood_choice.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "app/networks/pilot.h"
#include "app/paths.h"
#include "core/fail.h"
#include "predictive/likelihoods/target_shape.h"
#include "predictive/regression_mixture.h"

namespace dubito {
namespace {

struct Choice {
  const char* word;
  std::string reason;
};

Choice choose_log_link(const std::vector<double>& values) {
  if (std::ranges::all_of(values, [](double y) { return y == std::floor(y); })) {
    return {"negative-binomial", "the target counts events in an exposure"};
  }
  if (std::ranges::min(values) > 0)
    return {"gamma", "the target is a positive amount in an exposure"};
  return {"tweedie", "the target is an amount in an exposure, and may be 0"};
}

/// What a pilot shows of one target. Gross outliers are left out.
struct Errors {
  std::vector<double> standardised{};
  double past_bounds = 0;  ///< The mean mass outside the support, of the rows inside it.
  double nll = 0;
};

Errors errors_of(const Pilot& pilot, Index target, const TargetShape& shape) {
  constexpr double furthest = 8;
  RegressionMixture mixture(select_target(pilot.predictive, target));
  const auto rows = static_cast<double>(mixture.rows());
  Errors errors;
  for (Index row = 0; row < mixture.rows(); ++row) {
    const double actual = pilot.actual(row, target);
    if (!mixture.select(row) || actual < shape.least || actual > shape.greatest) continue;
    errors.standardised.push_back(
        std::clamp((actual - mixture.mean()) / mixture.spread(), -furthest, furthest));
    errors.nll -= mixture.log_density(actual) / rows;
    if (actual == shape.support.lowest || actual == shape.support.highest) continue;
    errors.past_bounds += (mixture.mass(Side::below, shape.support.lowest) +
                           mixture.mass(Side::above, shape.support.highest)) /
                          rows;
  }
  return errors;
}

/// Why the errors rule Student's t out, or nothing.
std::string flaw_in(const Errors& errors) {
  if (errors.past_bounds > 0.01) return "the target comes close to its bounds";
  // For normal errors, the two have the variances 6 / n and 24 / n.
  const auto count = static_cast<double>(errors.standardised.size());
  if (std::abs(skewness_of(errors.standardised)) > std::max(0.15, 2.5 * std::sqrt(6 / count)))
    return "the noise is skewed";
  const bool is_flat =
      excess_kurtosis_of(errors.standardised) < -std::max(0.5, 2 * std::sqrt(24 / count));
  return is_flat ? "the noise is flat or has two humps" : "";
}

std::string flaw_in_pilots(const TrainingSet& set, const Network& network,
                           const FitOptions& options, const std::vector<TargetShape>& shapes,
                           const Console& console) {
  const auto pilot_of = [&](const char* word) {
    return run_pilot(pose_problem(set, network, &likelihood_named(word)), set, 5'000, options,
                     console);
  };
  const std::optional<Pilot> symmetric = pilot_of("student-t");
  if (!symmetric) return "a pilot fit of student-t diverged";
  std::optional<Pilot> flexible;
  for (Index k = 0; k < std::ssize(shapes); ++k) {
    const Errors errors = errors_of(*symmetric, k, shapes[k]);
    if (std::string flaw = flaw_in(errors); !flaw.empty()) return flaw;

    // Noise that leans one way in some rows and the other way in others looks merely heavy-tailed.
    if (excess_kurtosis_of(errors.standardised) < 1) continue;
    if (!flexible) flexible = pilot_of("mixture");
    if (flexible && errors_of(*flexible, k, shapes[k]).nll < errors.nll - 0.05)
      return "the shape of the noise varies from row to row";
  }
  return "";
}

Choice choose(const TrainingSet& set, const Network& network, const FitOptions& options,
              const std::vector<TargetShape>& shapes, const LikelihoodSpec* earlier,
              const Console& console) {
  if (set.encoding.has_exposure()) return choose_log_link(target_values(set, 0));
  if (!set.training.censored.empty())
    return {"mixture", "censored rows hide the shape of the noise"};
  const double share = std::ranges::max(shapes, {}, &TargetShape::commonest_share).commonest_share;
  if (share > 0.05 ||
      std::ranges::any_of(shapes, [](const TargetShape& shape) { return shape.spike.has_value(); }))
    return {"mixture", fmt::format("one value fills {:.0f}% of the rows", 100 * share)};
  if (earlier != nullptr) return {earlier->word.c_str(), "the earlier model had it"};
  const std::string flaw = flaw_in_pilots(set, network, options, shapes, console);
  return flaw.empty() ? Choice{"student-t", "the noise is symmetric"} : Choice{"mixture", flaw};
}

/// That of the model of --from, or null.
const LikelihoodSpec* earlier_likelihood(const FitCommand& command) {
  if (!command.earlier) return nullptr;
  const PosteriorContents& earlier = PosteriorContents::of(*command.earlier);
  if (earlier.outcome->family != "normal") return likelihood_of(*earlier.outcome);
  return &likelihood_named(earlier.latents.contains("target.log_scale.weight") ? "normal-varying"
                                                                               : "normal");
}

}  // namespace

const LikelihoodSpec* named_likelihood(const FitCommand& command) {
  return command.likelihood == "auto" ? nullptr : &likelihood_named(command.likelihood);
}

void check_likelihood(const FitCommand& command, const Encoding& encoding) {
  const LikelihoodSpec* named = named_likelihood(command);
  if (named == nullptr) return;
  if (encoding.classifies()) {
    fail("--likelihood is for regression, but the task is classification. Remove it{}.",
         format_of(command.data) != Format::folder ? ", or pass --task regression" : "");
  }
  if (!named->numbered.empty() && encoding.targets.size() > 1) {
    fail("--likelihood {} takes one target. Fit them one at a time.", named->word);
  }
  if (!encoding.has_exposure() || named->has_log_link) return;
  std::vector<std::string> words;
  for (const LikelihoodSpec& spec : likelihoods()) {
    if (spec.has_log_link) words.push_back(spec.word);
  }
  fail("--exposure multiplies the mean, so --likelihood must be auto or one of {}.",
       fmt::join(words, ", "));
}

NetworkProblem choose_problem(const FitCommand& command, const TrainingSet& set,
                              const Network& network, const FitOptions& options,
                              const Console& console) {
  check_likelihood(command, set.encoding);
  const LikelihoodSpec* named = named_likelihood(command);
  const LikelihoodSpec* earlier = earlier_likelihood(command);
  // Any but these two was the user's own choice.
  if (named == nullptr && earlier != nullptr && earlier->word != "student-t" &&
      earlier->word != "mixture")
    named = earlier;
  if (set.encoding.classifies()) return pose_problem(set, network, nullptr);
  if (named != nullptr) return pose_problem(set, network, named);

  std::vector<TargetShape> shapes;
  for (Index k = 0; k < std::ssize(set.encoding.targets); ++k)
    shapes.push_back(shape_of_target(target_values(set, k)));
  const auto [word, reason] = choose(set, network, options, shapes, earlier, console);
  console.remark(fmt::format("Likelihood: {}, because {}.", word, reason));
  NetworkProblem problem = pose_problem(set, network, &likelihood_named(word));
  for (std::size_t k = 0; problem.likelihood->is_symmetric && k < shapes.size(); ++k) {
    add_bounds(problem.encoding.targets[k], shapes[k].support);
  }
  return problem;
}

}  // namespace dubito
