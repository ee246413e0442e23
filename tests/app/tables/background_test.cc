#include "app/tables/background.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/key.h"
#include "ops/special_functions.h"

namespace dubito {
namespace {

TEST(Donors, KeepCorrelationsButRepeatNoCell) {
  constexpr Index rows = 100;
  constexpr Index width = 5;
  Encoding encoding;
  encoding.columns.resize(width);
  std::vector<double> cells;

  for (Index row = 0; row < rows; ++row) {
    for (Index k = 0; k < width; ++k)
      cells.push_back(normal_quantile(Key(1).with(row).with(k).uniform()));
    cells[row * width + 1] = 0.8 * cells[row * width] + 0.6 * cells[row * width + 1];
  }

  const std::vector<double> donors = donors_of(encoding, Tensor({rows, width}, cells), rows);
  const auto product = [](const std::vector<double>& values, Index k) {
    double mean = 0;
    for (Index row = 0; row < rows; ++row)
      mean += values[row * width] * values[row * width + k] / rows;
    return mean;
  };
  const std::set<double> real(cells.begin(), cells.end());
  for (const double cell : donors) EXPECT_FALSE(real.contains(cell));
  EXPECT_NEAR(product(donors, 0), product(cells, 0), 0.02);
  EXPECT_NEAR(product(donors, 1), product(cells, 1), 0.15);
  EXPECT_NEAR(product(donors, 2), product(cells, 2), 0.3);
}

}  // namespace
}  // namespace dubito
