// The posteriors of posteriordb.cc that carry a state from one time to the next.

#include "posteriordb.h"

namespace posteriordb {
namespace {

Value constant(const Column& column) { return Value(vector_of(column)); }

void observe_series(Problem& problem, const Distribution& likelihood, const Tensor& y) {
  problem.model.random("y", likelihood);
  problem.data["y"] = y;
}

Problem arma(const Json& d) {
  Problem problem;
  const Value mu = problem.model.random("mu", Normal(0, 10));
  const Value phi = problem.model.random("phi", Normal(0, 2));
  const Value theta = problem.model.random("theta", Normal(0, 2));
  const Value sigma = problem.model.random("sigma", HalfCauchy(2.5));
  const auto step = [&](const Value& forecast, const Value& y) {
    return std::pair(mu + phi * y + theta * (y - forecast), forecast);
  };
  const Value forecasts = scan(step, mu + phi * mu, constant(d.at("y"))).second;
  observe_series(problem, Normal(forecasts, sigma), vector_of(d.at("y")));
  return problem;
}

/// Beta(1, 2) and the Uniform together are flat on the triangle alpha1 + beta1 < 1.
Problem garch(const Json& d) {
  Problem problem;
  const Value mu = problem.model.random("mu", Flat());
  const Value alpha0 = problem.model.random("alpha0", HalfFlat());
  const Value alpha1 = problem.model.random("alpha1", Beta(1, 2));
  const Value beta1 = problem.model.random("beta1", Uniform(0, 1 - alpha1));
  const auto step = [&](const Value& variance, const Value& y) {
    return std::pair(alpha0 + alpha1 * square(y - mu) + beta1 * variance, variance);
  };
  const Value first = square(d.at("sigma1").get<double>());
  const Value variances = scan(step, first, constant(d.at("y"))).second;
  observe_series(problem, Normal(mu, sqrt(variances)), vector_of(d.at("y")));
  return problem;
}

/// Two positive numbers in order, with a density of Normal(centres, 1).
Value ordered_pair(Model& model, const std::string& name, const Column& centres) {
  return model.random(name, Ordered(Truncated(Normal(constant(centres), 1), 0), 2));
}

/// The forward algorithm, in logarithms, for `emissions` [time, 2].
void add_hidden_chain(Model& model, const std::vector<Column>& concentrations,
                      const Value& emissions) {
  const Value moves = log(stack({model.random("theta1", Dirichlet(constant(concentrations[0]))),
                                 model.random("theta2", Dirichlet(constant(concentrations[1])))}));
  const auto step = [&](const Value& forward, const Value& emission) {
    return std::pair(log_sum_exp(reshape(forward, {2, 1}) + moves, 0) + emission, forward);
  };
  const Value later = slice(emissions, 1, emissions.shape()[0] - 1, 0);
  model.factor("y", log_sum_exp(scan(step, gather(emissions, 0), later).first, 0));
}

Value upright(const Column& column) { return reshape(constant(column), {std::ssize(column), 1}); }

Problem hidden_means(const Json& d) {
  Problem problem;
  const Value mu = ordered_pair(problem.model, "mu", {3, 10});
  add_hidden_chain(problem.model, {{1, 1}, {1, 1}}, -0.5 * square(upright(d.at("y")) - mu));
  return problem;
}

Problem hidden_rates(const Json& d) {
  Problem problem;
  const Value phi = ordered_pair(problem.model, "phi", {0, 3});
  const Value lambda = ordered_pair(problem.model, "lambda", {0, 3});
  add_hidden_chain(problem.model, d.at("alpha"),
                   log(phi * lambda) - phi * upright(d.at("u")) - lambda * upright(d.at("v")));
  return problem;
}

/// The solution [times, ...] of dz/dt = slope(t, z) from t = 0, by five steps of the classical
/// Runge-Kutta method between one time and the next.
Value solve(const std::function<Value(const Value&, const Value&)>& slope, const Value& initial,
            const Column& times) {
  constexpr Index parts = 5;
  Column starts;
  Column widths;
  for (double before = 0; const double time : times) {
    for (Index k = 0; k < parts; ++k) {
      widths.push_back((time - before) / parts);
      starts.push_back(before + static_cast<double>(k) * widths.back());
    }
    before = time;
  }
  const auto step = [&](const std::vector<Value>& state, const std::vector<Value>& entries) {
    const Value& z = state[0];
    const Value& t = entries[0];
    const Value& h = entries[1];
    const Value k1 = slope(t, z);
    const Value k2 = slope(t + h / 2, z + h / 2 * k1);
    const Value k3 = slope(t + h / 2, z + h / 2 * k2);
    const Value k4 = slope(t + h, z + h * k3);
    const Value next = z + h / 6 * (k1 + 2 * (k2 + k3) + k4);
    return Scanned{{next}, {next}};
  };
  const Value path = scan(step, {initial}, {constant(starts), constant(widths)}).outputs[0];
  Column ends;
  for (Index k = 1; k <= std::ssize(times); ++k) ends.push_back(static_cast<double>(k * parts - 1));
  return gather(path, constant(ends));
}

Problem lotka_volterra(const Json& d) {
  Problem problem;
  const Distribution rates = Normal(constant({1, 0.05, 1, 0.05}), constant({0.5, 0.05, 0.5, 0.05}));
  const Value theta = problem.model.random("theta", Truncated(rates, 0));
  const Value initial = problem.model.random("z_init", LogNormal(std::log(10), 1), {2});
  const Value sigma = problem.model.random("sigma", LogNormal(-1, 1), {2});
  const auto slope = [&](const Value& /*t*/, const Value& z) {
    return z * stack({gather(theta, 0) - gather(theta, 1) * gather(z, 1),
                      gather(theta, 3) * gather(z, 0) - gather(theta, 2)});
  };
  const Value path = concatenate({reshape(initial, {1, 2}), solve(slope, initial, d.at("ts"))}, 0);
  Column counts = d.at("y_init");
  for (const Json& pair : d.at("y")) counts.insert(counts.end(), pair.begin(), pair.end());
  observe_series(problem, LogNormal(log(path), sigma), Tensor(path.shape(), counts));
  return problem;
}

Problem one_compartment(const Json& d) {
  const double dose = d.at("D");
  const double volume = d.at("V");
  Problem problem;
  const Value absorption = problem.model.random("k_a", HalfCauchy(1));
  const Value half_way = problem.model.random("K_m", HalfCauchy(1));
  const Value fastest = problem.model.random("V_m", HalfCauchy(1));
  const Value sigma = problem.model.random("sigma", HalfCauchy(1));
  const auto slope = [&](const Value& t, const Value& c) {
    return dose / volume * absorption * exp(-absorption * t) -
           fastest / volume * c / (half_way + c);
  };
  const Value path = solve(slope, 0, d.at("times"));
  observe_series(problem, LogNormal(log(path), sigma), vector_of(d.at("C_hat")));
  return problem;
}

}  // namespace

Problems looped_problems() {
  return {{"arma-arma11", arma},
          {"bball_drive_event_0-hmm_drive_0", hidden_rates},
          {"garch-garch11", garch},
          {"hmm_example-hmm_example", hidden_means},
          {"hudson_lynx_hare-lotka_volterra", lotka_volterra},
          {"one_comp_mm_elim_abs-one_comp_mm_elim_abs", one_compartment}};
}

}  // namespace posteriordb
