// The graph has a row for each sample, which picks a posterior draw and has its own noise. It is
// run once for each row of the predictive, whose parameters are its global variables.

#include "predictive/simulated_draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/key.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/error.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/compute.h"
#include "ops/special_functions.h"
#include "predictive/halton.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

constexpr const char* draw_number = ":draw";
constexpr Index run_rows = 128;

/// Where a family has no formulas, so many more samples come in fours: two draws by two noises.
constexpr Index crossings = 1024;

/// Moments that take a quadrature cost 61 quantiles a draw, so they are of at most so many draws.
constexpr Index quadrature_draws = 100;

bool needs_quantiles(std::span<const Value> formulas) {
  return std::ranges::any_of(topological_order(formulas), [](const Value& value) {
    return Node::of(value).op->name == "law_quantile";
  });
}

Tensor evenly_spaced(Index count, Index draws) {
  std::vector<double> picks(count);
  for (Index i = 0; i < count; ++i) picks[i] = std::floor((i + 0.5) * draws / count);
  return {{count}, std::move(picks)};
}

bool is_shared_by_rows(const Tensor& parameter) {
  const std::span all = parameter.bytes();
  if (all.empty()) return false;
  const std::span rest = all.subspan(all.size() / parameter.shape()[0]);
  return std::equal(rest.begin(), rest.end(), all.begin());
}

/// Puts variables in the place of a graph's noise, and their values in `data`.
Value with_even_noise(const Value& value, Data& data) {
  constexpr Index points = SimulatedDraws::samples;
  Halton halton(points);
  const auto replace = [&](const Node& node, const Value& rebuilt) {
    const bool is_normal = node.op->name == "normal_noise";
    if (!is_normal && node.op->name != "uniform_noise") return rebuilt;
    const Index size = node.type.size();
    std::vector<double> noise(points * size);
    for (Index k = 0; k < size; ++k) {
      for (Index i = 0; const double u : halton.next_coordinate()) {
        noise[i++ * size + k] = is_normal ? normal_quantile(u) : u;
      }
    }
    const std::string name = fmt::format(":noise{}", data.size());
    data[name] = Tensor(concatenated({points}, node.type.shape), std::move(noise));
    return variable(name, {.shape = node.type.shape, .per_row = true});
  };
  return rewrite(merge_duplicates({&value, 1}), replace).front();
}

/// Adds the crossings. Bit 0 of a sample's place in its four picks the draw, and bit 1 the noise.
void add_crossings(Data& data) {
  for (auto& [name, tensor] : data) {
    const Index bit = name == draw_number ? 1 : 2;
    std::vector<Index> order(SimulatedDraws::samples);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = 0; i < 4 * crossings; ++i) {
      order.push_back(Key(i / 4).with(bit).with(i & bit).bits() % SimulatedDraws::samples);
    }
    tensor = pick_rows(tensor, order);
  }
}

/// Var(E[y | draw]) is half the mean of (y(d, u) - y(e, u)) (y(d, v) - y(e, v)) over independent
/// draws d, e and noises u, v. Shared noise cancels, so a small variance is not lost in it.
double variance_between_draws(std::span<const double> fours) {
  double sum = 0;
  for (std::size_t i = 0; i < fours.size(); i += 4) {
    sum += (fours[i] - fours[i + 1]) * (fours[i + 2] - fours[i + 3]);
  }
  return sum / (2 * crossings);
}

DrawMoments moments_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  DrawMoments moments;
  // As offsets from one value, so that equal values have exactly no variance.
  for (const double value : values) moments.mean += (value - values[0]) / count;
  moments.mean += values[0];
  for (const double value : values) moments.variance += std::pow(value - moments.mean, 2) / count;
  return moments;
}

std::vector<Value> bounds_of(const Distribution& distribution) {
  const Family& family = Family::of(distribution);
  if (family.bounds) {
    const Bounds bounds = family.bounds(Family::parameters_of(distribution));
    return {bounds.lower, bounds.upper.value_or(unbounded)};
  }
  if (family.support == Support::simplex) return {0, 1};
  return {family.support == Support::positive ? 0 : -unbounded, unbounded};
}

/// None if there are no formulas, which a family that wraps another finds only by asking it.
std::vector<Value> exact_moments(const Distribution& distribution) {
  try {
    return {distribution.mean(), distribution.variance()};
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

SimulatedDraws::SimulatedDraws(const Predictive& predictive, Index target) {
  const Value draw = variable(draw_number, {.per_row = true});
  const Distribution distribution =
      distribution_over(predictive, [&](const std::string& name, const Tensor& parameter) {
        rows_ = parameter.shape()[0];
        draws_ = parameter.shape()[1];
        if (draws_ == 0) fail("the parameter \"{}\" has no draws.", name);
        const Shape table = without_first_axis(parameter.shape());
        if (is_shared_by_rows(parameter)) {
          return gather(Value(reshaped(parameter.rows(0, 1), table)), draw);
        }
        varying_[name] = parameter;
        return gather(variable(name, {.shape = table}), draw);
      });
  const Type site = draw_type(distribution);
  if (target < 0 || target >= site.size()) {
    fail("the site has shape {}, and so no target {}.", to_string(site.shape), target);
  }
  const auto element = [&](const Value& value) {
    if (value.shape().empty()) return value;
    return reshape(slice(flatten(broadcast_to(value, site.shape)), target, 1), {});
  };
  for (const Value& bound : bounds_of(distribution)) bounds_.push_back(element(bound));
  for (const Value& moment : exact_moments(distribution)) formulas_.push_back(element(moment));
  formula_draws_ = needs_quantiles(formulas_) ? std::min(draws_, quadrature_draws) : draws_;
  support_.step = is_discrete(distribution.support()) ? 1 : 0;

  sample_data_[draw_number] = evenly_spaced(samples, draws_);
  const Value value =
      with_even_noise(element(draw_from(distribution, "simulate", site)), sample_data_);
  if (formulas_.empty()) {
    add_crossings(sample_data_);
    sample_count_ += 4 * crossings;
  }

  // What all rows share is computed once, such as the quantiles of a gamma's one concentration.
  const auto [rest, fixed] = split_fixed_work({&value, 1});
  std::vector<Value> shared;
  shared.reserve(fixed.size());
  for (const auto& [name, part] : fixed) shared.push_back(part);
  const std::vector<Tensor> numbers =
      compute_draws(shared, {.data = std::exchange(sample_data_, {}), .rows = sample_count_});
  for (auto next = numbers.begin(); const auto& [name, part] : fixed) {
    sample_data_[name] = reshaped(*next++, concatenated({sample_count_}, part.shape()));
  }
  value_ = rest.front();
}

void SimulatedDraws::simulate_from(Index first) {
  first_ = first;
  Runs runs{
      .data = sample_data_, .rows = sample_count_, .draws = std::min(run_rows, rows_ - first)};
  for (const auto& [name, parameter] : varying_)
    runs.data[name] = parameter.rows(first, runs.draws);
  run_values_ = compute_draws({&value_, 1}, runs).front();
  run_bounds_ = of_draws(bounds_, draws_);
  run_moments_.clear();
}

std::vector<Tensor> SimulatedDraws::of_draws(std::span<const Value> values, Index count) const {
  Runs runs{.data = {{draw_number, evenly_spaced(count, draws_)}},
            .rows = count,
            .draws = run_values_.shape()[0]};
  for (const auto& [name, parameter] : varying_)
    runs.data[name] = parameter.rows(first_, runs.draws);
  return compute_draws(values, runs);
}

bool SimulatedDraws::select(Index row) {
  if (row < first_ || row >= first_ + run_values_.shape()[0]) simulate_from(row);
  place_ = row - first_;
  const std::span values = run_values_.values<double>().subspan(place_ * sample_count_, samples);
  if (!std::ranges::all_of(values, [](double y) { return std::isfinite(y); })) return false;
  sorted_.assign(values.begin(), values.end());
  std::ranges::sort(sorted_);
  support_.lowest = std::ranges::min(run_bounds_[0].rows(place_, 1).values<double>());
  support_.highest = std::ranges::max(run_bounds_[1].rows(place_, 1).values<double>());
  return true;
}

RegressionPrediction SimulatedDraws::moments() const {
  if (formulas_.empty()) {
    const auto [mean, variance] = moments_of(sorted_);
    const double between = std::clamp(
        variance_between_draws(run_values_.rows(place_, 1).values<double>().subspan(samples)), 0.0,
        variance);
    return {.mean = mean, .aleatoric_variance = variance - between, .epistemic_variance = between};
  }
  if (run_moments_.empty()) run_moments_ = of_draws(formulas_, formula_draws_);
  const auto [mean, between] = moments_of(run_moments_[0].rows(place_, 1).values<double>());
  const double within = moments_of(run_moments_[1].rows(place_, 1).values<double>()).mean;
  const auto or_infinite = [](double variance) { return variance >= 0 ? variance : unbounded; };
  return {.mean = std::isfinite(mean) ? mean : quantile(Side::below, 0.5),
          .aleatoric_variance = or_infinite(within),
          .epistemic_variance = or_infinite(between)};
}

double SimulatedDraws::mass(Side side, double y) const {
  const auto below = std::ranges::upper_bound(sorted_, y) - sorted_.begin();
  return static_cast<double>(side == Side::below ? below : samples - below) / samples;
}

double SimulatedDraws::quantile(Side side, double tail) const {
  const double place = side == Side::below ? std::ceil(tail * samples) - 1
                                           : samples - 1 - std::floor(tail * samples);
  return sorted_[static_cast<Index>(std::clamp(place, 0.0, samples - 1.0))];
}

}  // namespace dubito
