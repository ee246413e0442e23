#include "model/observations.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

auto observing(const Distribution& distribution, const Tensor& y) {
  return [=] {
    Model model;
    model.random("y", distribution);
    observe(model, {{"y", y}});
  };
}

TEST(Observations, OutsideTheSupportAreNamed) {
  const Value two(vector_of({1, 2}));
  const auto expect = [](const Distribution& distribution, double bad, const std::string& wanted) {
    std::vector<double> rows(400, 1);
    if (distribution.support() == Support::interval) rows.assign(400, 0.5);
    EXPECT_NO_THROW(observing(distribution, vector_of(rows))());
    rows[370] = bad;
    EXPECT_THAT(observing(distribution, vector_of(rows)),
                testing::AllOf(fails_with("\"y\" holds"),
                               fails_with("in row 370 (counting from 0), but must be " + wanted)));
  };
  expect(Exponential(1), -1, "0 or more");
  expect(LogNormal(0, 1), 0, "positive");
  expect(Beta(1, 1), 1, "strictly between 0 and 1");
  expect(Uniform(-1, 2), 2.5, "between -1 and 2");
  expect(Bernoulli(0.5), 0.5, "0 or 1");
  expect(Binomial(4, 0.5), 5, "a whole number from 0 to 4");
  expect(Poisson(1), 1.5, "a whole number, 0 or more");
  expect(Categorical(two), 2, "a class from 0 to 1");
  expect(Mixture(two, Gamma(two, 1)), -3, "positive");

  const Tensor pairs({2, 2}, std::vector{0.25, 0.75, 0.75, 0.5});
  EXPECT_THAT(observing(Dirichlet(two), pairs),
              fails_with("row 1 (counting from 0), but must be positive and sum to 1"));
  EXPECT_THAT(observing(Ordered(Flat(), 2), pairs),
              fails_with("row 1 (counting from 0), but must be in increasing order"));
}

TEST(Observations, AreCheckedAgainstTheBoundsThatTheDataFixes) {
  Model model;
  const Value limit = model.random("limit", Exponential(1));
  model.random("hits", Binomial(model.input("trials"), sigmoid(limit)));
  model.random("wait", Uniform(0, limit));
  Data data{
      {"trials", vector_of({3, 9})}, {"hits", vector_of({3, 4})}, {"wait", vector_of({0, 50})}};
  EXPECT_EQ(observe(model, data).rows, 2);
  data["wait"] = vector_of({1, -1});
  EXPECT_THAT([&] { observe(model, data); }, fails_with("\"wait\" holds -1 in row 1"));
  data["hits"] = vector_of({4, 3});
  EXPECT_THAT([&] { observe(model, data); }, fails_with("\"hits\" holds 4 in row 0"));
}

TEST(Observations, OfTheWrongShapeOrNameAreRefused) {
  Model model;
  const Distribution vector = MultivariateNormal(0, identity_matrix(3));
  EXPECT_THAT([&] { model.random("z", vector, {4}); }, fails_with("site \"z\": the shapes"));
  model.random("height", vector);
  const auto given = [&](const std::string& name) {
    return [&model, name] { observe(model, {{name, vector_of({1, 2})}}); };
  };
  EXPECT_THAT(given("height"), fails_with("\"height\" has shape [2] in the data"));
  EXPECT_THAT(given("hieght"), fails_with("Did you mean \"height\"?"));
}

TEST(Sites, StartAtATypicalValueOfTheirPrior) {
  Model model;
  model.random("gamma", Gamma(25, 4));
  model.random("log_normal", LogNormal(-3, 1));
  EXPECT_NEAR(model.sites()[0].start.mean, std::log(6.25), 1e-12);
  EXPECT_NEAR(model.sites()[1].start.mean, -3, 1e-12);
}

}  // namespace
}  // namespace dubito
