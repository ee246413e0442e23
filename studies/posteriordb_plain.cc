// The posteriors of posteriordb.cc that have no loop.

#include "posteriordb.h"

namespace posteriordb {
namespace {

Column logarithms(Column column) {
  for (double& x : column) x = std::log(x);
  return column;
}

/// Declares the input "x", whose row i holds entry i of each column.
Value predictors(Problem& problem, const std::vector<Column>& columns) {
  Column numbers;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    for (const Column& column : columns) numbers.push_back(column[row]);
  }
  problem.data["x"] = Tensor({std::ssize(columns[0]), std::ssize(columns)}, numbers);
  return problem.model.input("x", {std::ssize(columns)});
}

std::vector<Column> columns_of(const Json& matrix) {
  std::vector<Column> columns(matrix.at(0).size());
  for (const Json& row : matrix) {
    for (std::size_t k = 0; k < columns.size(); ++k) columns[k].push_back(row.at(k));
  }
  return columns;
}

void observe(Problem& problem, const Distribution& likelihood, const Column& y) {
  problem.model.random("y", likelihood);
  problem.data["y"] = vector_of(y);
}

/// y ~ Normal(x . beta, sigma).
Problem regression(const std::vector<Column>& columns, const Column& y, const Distribution& slope,
                   const Distribution& noise) {
  Problem problem;
  const Value x = predictors(problem, columns);
  const Value beta = problem.model.random("beta", slope, x.shape());
  observe(problem, Normal(dot(x, beta), problem.model.random("sigma", noise)), y);
  return problem;
}

/// The same under flat slopes, the first of which is an intercept.
Problem flat_regression(std::vector<Column> columns, const Column& y,
                        const Distribution& noise = HalfFlat()) {
  columns.insert(columns.begin(), Column(y.size(), 1));
  return regression(columns, y, Flat(), noise);
}

Problem eight_schools(const Json& d) {
  Problem problem;
  const Value mu = problem.model.random("mu", Normal(0, 5));
  const Value tau = problem.model.random("tau", HalfCauchy(5));
  const Value z = problem.model.random("z", Normal(0, 1), {d.at("J").get<Index>()});
  observe(problem, Normal(mu + tau * z, Value(vector_of(d.at("sigma")))), d.at("y"));
  return problem;
}

Problem kidiq(const Json& d) {
  return flat_regression({d.at("mom_iq").get<Column>()}, d.at("kid_score"), HalfCauchy(2.5));
}

Problem earnings(const Json& d) {
  return flat_regression({d.at("height").get<Column>()}, logarithms(d.at("earn")));
}

Problem sblrc(const Json& d) {
  return regression(columns_of(d.at("X")), d.at("y"), Normal(0, 10), HalfNormal(10));
}

Problem autoregression(const Json& d) {
  const Column y = d.at("y");
  const Index lags = d.at("K");
  std::vector<Column> earlier;
  for (Index lag = 1; lag <= lags; ++lag)
    earlier.emplace_back(y.begin() + lags - lag, y.end() - lag);
  Problem problem;
  const Value x = predictors(problem, earlier);
  const Value alpha = problem.model.random("alpha", Normal(0, 10));
  const Value beta = problem.model.random("beta", Normal(0, 10), {lags});
  const Value sigma = problem.model.random("sigma", HalfCauchy(2.5));
  observe(problem, Normal(alpha + dot(x, beta), sigma), {y.begin() + lags, y.end()});
  return problem;
}

Problem gaussian_mixture(const Json& d) {
  Problem problem;
  const Value mu = problem.model.random("mu", Ordered(Normal(0, 2), 2));
  const Value sigma = problem.model.random("sigma", HalfNormal(2), {2});
  const Value theta = problem.model.random("theta", Beta(5, 5));
  observe(problem, Mixture(log(stack({theta, 1 - theta})), Normal(mu, sigma)), d.at("y"));
  return problem;
}

Problem diamonds(const Json& d) {
  std::vector<Column> columns = columns_of(d.at("X"));
  columns.erase(columns.begin());
  for (Column& column : columns) {
    const double centre = compute(mean(Value(vector_of(column))))[0];
    for (double& x : column) x -= centre;
  }
  Problem problem;
  const Value x = predictors(problem, columns);
  const Value b = problem.model.random("b", Normal(0, 1), x.shape());
  const Value intercept = problem.model.random("Intercept", StudentT(3, 8, 10));
  const Value sigma = problem.model.random("sigma", HalfStudentT(3, 10));
  observe(problem, Normal(intercept + dot(x, b), sigma), d.at("Y"));
  return problem;
}

Problem mesquite(const Json& d) {
  std::vector<Column> columns;
  for (const char* name : {"diam1", "diam2", "canopy_height", "total_height", "density"}) {
    columns.push_back(logarithms(d.at(name)));
  }
  columns.push_back(d.at("group"));
  return flat_regression(columns, logarithms(d.at("weight")));
}

Problem election(const Json& d) {
  std::vector<Column> columns;
  for (const char* name : {"real_ideo", "race_adj"}) columns.push_back(d.at(name));
  for (const double age : {2, 3, 4}) {
    for (double& x : columns.emplace_back(d.at("age_discrete").get<Column>())) x = x == age ? 1 : 0;
  }
  for (const char* name : {"educ1", "gender", "income"}) columns.push_back(d.at(name));
  return flat_regression(columns, d.at("partyid7"));
}

Problem gaussian_process(const Json& d) {
  const Value x(vector_of(d.at("x")));
  const Index points = x.shape()[0];
  Problem problem;
  const Value rho = problem.model.random("rho", Gamma(25, 4));
  const Value alpha = problem.model.random("alpha", HalfNormal(2));
  const Value sigma = problem.model.random("sigma", HalfNormal(1));
  const Value distances = square(reshape(x, {points, 1}) - x);
  const Value covariance =
      square(alpha) * exp(distances * (-0.5 / square(rho))) + sigma * identity_matrix(points);
  observe(problem, MultivariateNormal(0, covariance), d.at("y"));
  return problem;
}

}  // namespace

Problems plain_problems() {
  return {{"arK-arK", autoregression},
          {"diamonds-diamonds", diamonds},
          {"earnings-logearn_height", earnings},
          {"eight_schools-eight_schools_noncentered", eight_schools},
          {"gp_pois_regr-gp_regr", gaussian_process},
          {"kidiq-kidscore_momiq", kidiq},
          {"low_dim_gauss_mix-low_dim_gauss_mix", gaussian_mixture},
          {"mesquite-logmesquite", mesquite},
          {"nes2000-nes", election},
          {"sblrc-blr", sblrc}};
}

}  // namespace posteriordb
