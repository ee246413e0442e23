// predictive/regression_mixture.cc, and the DrawSet of each likelihood.

#include "app/export/columns.h"
#include "app/export/tails.h"
#include "core/fail.h"
#include "ops/special_functions.h"

namespace dubito::exported {
namespace {

Wire logistic_of(const Wire& x) { return 1 / (1 + exp(-x)); }

/// A bound is a guess from the training rows, and is dropped where the draws lie past it.
Wire trusted_bound(double bound, Side side, const Wire& location, const Wire& scale) {
  if (std::isinf(bound)) return bound;
  const auto share_past = [&](double scales) {
    return mean(cast(sign_of(side) * (location - bound) > scales * scale, Scalar::float64), 0);
  };
  Wire fails = share_past(5) > 0;
  if (bound != 0) fails = fails | (share_past(0.5) > 0.5 + 1e-9);
  return where(fails, sign_of(side) * unbounded, bound);
}

WrittenDraws symmetric_draws(const TargetDraws& target, const Wire& location, const Wire& scale) {
  const StandardTails tails(*location.writer, target.freedoms);
  const Wire lowest = trusted_bound(target.constants.at("lowest"), Side::below, location, scale);
  const Wire highest = trusted_bound(target.constants.at("highest"), Side::above, location, scale);
  return {location, square(scale) * tails.variance(), lowest, highest, [=](Side side, double tail) {
            return clamp(tails.mixture_quantile(location, scale, 1, side, tail), lowest, highest);
          }};
}

WrittenDraws ordinal_draws(const TargetDraws& target) {
  std::vector<double> levels{target.constants.at("level0")};
  Wires cutpoints;
  for (std::string k = "1"; target.constants.contains("level" + k);
       k = std::to_string(levels.size())) {
    levels.push_back(target.constants.at("level" + k));
    cutpoints.push_back(with_axis(target.parameters.at("cutpoint" + k), 2));
  }
  const Wire logit = with_axis(target.parameters.at("logit"), 2);
  const Wire passes = logistic_of(logit - concatenate(cutpoints, 2));  // P(Y > each level).
  const Wire none = 0 * logit;
  const Wire chances = concatenate({none + 1, passes}, 2) - concatenate({passes, none}, 2);
  const Wire values = logit.writer->numbers(levels);
  const Wire means = sum(chances * values, 2);
  return {means, sum(chances * square(values - with_axis(means, 2)), 2), levels.front(),
          levels.back(), [=](Side side, double tail) {
            const Wire is_short = mean(passes, 0) > (side == Side::above ? tail : 1 - tail);
            return gather(values, sum(cast(is_short, Scalar::int64), 1));
          }};
}

WrittenDraws skewed_draws(const TargetDraws& target) {
  const std::string& family = target.likelihood->family;
  if (family == "mixture") return write_warped_draws(target);
  if (family == "ordinal") return ordinal_draws(target);
  const auto parameter = [&](std::size_t k) {
    return target.parameters.at(target.likelihood->parameters[k].name);
  };
  if (family == "beta") {
    const Wire share = logistic_of(parameter(0));
    return {share, share * logistic_of(-parameter(0)) / (parameter(1) + 1)};
  }
  if (family == "log-normal") {
    const Wire level = exp(parameter(0) + 0.5 * square(parameter(1)));
    return {level, square(level) * expm1(square(parameter(1)))};
  }
  const Wire level = exp(parameter(0));
  if (family == "poisson") return {level, level};
  if (family == "negative-binomial") return {level, level + square(level) / parameter(1)};
  if (family == "gamma") return {level, square(level) / parameter(1)};
  if (family == "tweedie") return {level, square(level) / exp(parameter(1)) / (2 - parameter(2))};
  fail("the likelihood {} cannot be exported to ONNX.", target.likelihood->word);
}

}  // namespace

WrittenColumns write_regression_columns(const TargetDraws& target, double level) {
  constexpr double last_resolved_score = 5;  // As RegressionMixture::within has it.
  const bool is_symmetric = target.likelihood->is_symmetric;
  Wire scale;
  WrittenDraws draws;
  if (is_symmetric) {
    const Wire& location = target.parameters.at("location");
    const Wire middle = mean(location, 0);
    scale = target.stretch * target.parameters.at("scale");
    draws = symmetric_draws(target, middle + target.stretch * (location - middle), scale);
  } else {
    draws = skewed_draws(target);
  }

  const Wire centre = mean(draws.means, 0);
  const Wire expected = clamp(centre, draws.lowest, draws.highest);
  const Wire aleatoric = mean(draws.variances, 0);
  const Wire epistemic = mean(square(draws.means - centre), 0);
  const Wire deviation = sqrt(aleatoric + epistemic);
  WrittenColumns columns{{"mean", expected},
                         {"std", deviation},
                         {"aleatoric_variance", aleatoric},
                         {"epistemic_variance", epistemic}};
  if (!draws.quantile) return columns;

  // A conformal interval is some spreads wider than the mean, or than a central interval.
  const std::optional<double>& distance = target.conformal_distance;
  Wire lower = expected;
  Wire upper = expected;
  if (!distance || !is_symmetric) {
    const double tail =
        distance ? normal_cdf(-std::min(*distance, last_resolved_score)) : (1 - level) / 2;
    lower = draws.quantile(Side::below, tail);
    upper = maximum(draws.quantile(Side::above, tail), lower);
  }
  if (const double spreads = distance.value_or(0) - (is_symmetric ? 0 : last_resolved_score);
      spreads > 0) {
    const Wire spread = is_symmetric ? sqrt(mean(square(scale), 0) + epistemic) : deviation;
    const Wire reach = std::isinf(spreads) ? Wire(unbounded)
                       : draws.is_whole    ? floor(spreads * spread)
                                           : spreads * spread;
    lower = maximum(lower - reach, draws.lowest);
    upper = minimum(upper + reach, draws.highest);
  }
  columns.insert(columns.end(), {{"lower", lower}, {"upper", upper}});
  return columns;
}

}  // namespace dubito::exported
