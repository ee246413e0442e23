// The mode and the Hessian of small hand-written models, where both are known.

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "support/draws.h"
#include "support/errors.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

const FitOptions brief{.steps = 4'000};

/// A rate whose posterior is Gamma(12, 6), and a share whose posterior is Beta(5, 2).
Task conjugate_task() {
  Task task{.model = {},
            .data = {{"count", vector_of({3, 0, 4, 2, 1})}, {"heads", vector_of({1, 1, 0, 1, 1})}}};
  task.model.random("count", Poisson(task.model.random("rate", Gamma(2, 1))));
  task.model.random("heads", Bernoulli(task.model.random("share", Beta(1, 1))));
  return task;
}

TEST(Map, FindsTheModeOnTheSitesOwnScale) {
  Task task = conjugate_task();
  task.model.random("shares", Dirichlet(Value(vector_of({2, 4, 7}))));
  task.model.random("many", Normal(task.model.random("centres", Normal(0, 1), {120}), 1));
  task.data["many"] = Tensor({5, 120}, Numbers(600, 1.2));
  const Posterior posterior = fit(task.model, task.data, Map{}, brief);
  EXPECT_NEAR(posterior.sample("rate")[0], 11.0 / 6, 1e-3);
  EXPECT_NEAR(posterior.sample("share")[0], 0.8, 1e-3);
  EXPECT_NEAR(posterior.sample("shares")[1], 0.3, 1e-3);
  EXPECT_NEAR(posterior.sample("centres")[0], 1, 1e-3);  // No row is left out to stop early on.
}

TEST(LaplaceHessian, ExpandsOnTheUnconstrainedScale) {
  const Task task = conjugate_task();
  const Posterior posterior = fit(task.model, task.data, LaplaceApproximation{}, brief);
  const Numbers log_rate = series_of(compute(log(Value(posterior.sample("rate")))));
  EXPECT_NEAR(mean_of(log_rate), std::log(2), 1e-5);
  EXPECT_NEAR(covariance_of(log_rate, log_rate), 1.0 / 12, 1e-5);
  const Numbers log_odds = series_of(compute(logit(Value(posterior.sample("share")))));
  EXPECT_NEAR(mean_of(log_odds), std::log(2.5), 1e-5);
  EXPECT_NEAR(covariance_of(log_odds, log_odds), 1.0 / 5 + 1.0 / 2, 1e-5);
}

// For y = 5, the mode has a = b = 2 and the precision [[5, 3], [3, 5]]. Gauss-Newton would give
// [[5, 4], [4, 5]], whose variances are 5/9.
TEST(LaplaceHessian, HasTheTermsThatGaussNewtonLeavesOut) {
  for (const double unit : {1.0, 1e4, 1e-4}) {
    Model model;
    const Value a = model.random("a", Normal(0, unit), {}, {.mean = unit, .spread = 0});
    model.random("y", Normal(a / unit * model.random("b", Normal(0, 1)), 1));
    const Posterior posterior = fit(model, {{"y", scalar(5)}}, LaplaceApproximation{}, brief);
    const Numbers as = series_of(posterior.sample("a"));
    EXPECT_NEAR(mean_of(as) / unit, 2, 1e-4);
    EXPECT_NEAR(covariance_of(as, as) / unit / unit, 5.0 / 16, 1e-4);
    EXPECT_NEAR(covariance_of(as, series_of(posterior.sample("b"))) / unit, -3.0 / 16, 1e-4);
  }
}

TEST(LaplaceHessian, NamesASiteWithNoPeak) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 1)), 1));
  model.random("loose", Flat());
  const Data data{{"y", scalar(1)}};
  EXPECT_THAT([&] { fit(model, data, LaplaceApproximation{}, brief); },
              fails_with<InferenceError>("along \"loose\" it does not curve down"));
  const LaplaceApproximation wider{.curvature = "hessian", .prior_factor = 2};
  EXPECT_THAT([&] { fit(model, data, wider); }, fails_with("takes no validation, prior-factor"));
  model.random("wide", Normal(0, 1), {2000});
  EXPECT_THAT([&] { fit(model, data, LaplaceApproximation{.curvature = "hessian"}); },
              fails_with("have 2002 elements, but curvature hessian takes at most 1200"));
}

}  // namespace
}  // namespace dubito
