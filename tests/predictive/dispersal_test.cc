#include "predictive/dispersal.h"

#include <gtest/gtest.h>

#include "predictive/calibration.h"
#include "support/graphs.h"

namespace dubito {
namespace {

ClassMixture after_dispersal(std::vector<double> logits, Index classes, double log_temperature) {
  Dispersal().apply(logits, classes, log_temperature, ElementType::float64);
  ClassMixture mixture;
  mixture.assign(logits, classes);
  return mixture;
}

TEST(Dispersal, TempersTheMeanExactly) {
  for (Index trial = 0; trial < 200; ++trial) {
    const Key key(trial);
    const Index classes = 2 + trial % 7;
    std::vector<double> logits = normal_numbers(key, classes * (1 + trial % 11));
    for (double& logit : logits) logit *= trial % 3 == 0 ? 40 : 2;
    const double log_temperature = 5 * std::pow(key.uniform(), 3);
    std::vector<double> wanted = after_dispersal(logits, classes, 0).log_probabilities();
    temper(wanted, std::exp(log_temperature));
    const std::vector<double> found =
        after_dispersal(logits, classes, log_temperature).log_probabilities();
    for (Index k = 0; k < classes; ++k) EXPECT_NEAR(found[k], wanted[k], 1e-7) << trial;
  }
}

TEST(Dispersal, CountsItsDoubtAsEpistemic) {
  for (const Index classes : {2, 10}) {
    std::vector<double> logits(20 * classes);
    for (Index draw = 0; draw < 20; ++draw) logits[draw * classes + 1] = 12;
    double before = 0;
    for (const double log_temperature : {1.0, 2.0, 5.0}) {
      const ClassPrediction row = after_dispersal(logits, classes, log_temperature).summary();
      EXPECT_EQ(row.prediction, 1);
      EXPECT_GT(row.mutual_information, before);
      before = row.mutual_information;
    }
    EXPECT_GT(before, 0.8 * std::log(classes));
  }
}

TEST(Dispersal, FlattensHugeLogitsAndKeepsTheClass) {
  std::vector<double> logits{0, 1e5, 0, 1e5};
  Dispersal().apply(logits, 2, 1e3, ElementType::float32);
  ClassMixture mixture;
  mixture.assign(logits, 2);
  EXPECT_EQ(mixture.summary().prediction, 1);
  EXPECT_LT(mixture.summary().confidence, 0.501);
}

TEST(Dispersal, LeavesOrdinaryAndBrokenRowsAlone) {
  std::vector<double> logits{1, 2, 3, 5};
  Dispersal().apply(logits, 2, 0, ElementType::float64);
  EXPECT_EQ(logits, (std::vector<double>{1, 2, 3, 5}));
  EXPECT_TRUE(std::isnan(after_dispersal({1, NAN, 3, 5}, 2, 1).summary().confidence));
}

}  // namespace
}  // namespace dubito
