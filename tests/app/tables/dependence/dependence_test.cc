#include "app/tables/dependence/dependence.h"

#include <gmock/gmock.h>

#include "app/datasets/column_roles.h"
#include "app/datasets/holdout_split.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using Cell = std::function<double(Index row)>;

double noise(Index row, const char* name) { return sample_normal(Key(row).with(name)); }
double die(Index row, const char* name, int sides) {
  return std::floor(sides * sample_uniform(Key(row).with(name)));
}

RowDependence dependence_of(Index rows, const std::vector<Cell>& inputs, const Cell& target) {
  Encoding encoding{.targets = {{"y"}}};
  for (std::size_t k = 0; k < inputs.size(); ++k)
    encoding.columns.push_back({"x" + std::to_string(k)});
  TableRows table{{[&](Index row, Index k) { return inputs[k](row); }, every_row(rows)}, {}};
  for (Index row = 0; row < rows; ++row) table.targets.push_back(target(row));
  return find_dependence(encoding, table);
}

Cell jittered(const char* name) {
  return [name](Index row) {
    return noise(row / 6, name) + 0.02 * sample_normal(Key(row).with(name).with("jitter"));
  };
}

TEST(Units, ShowAsNearCopiesWithOneTarget) {
  const RowDependence found = dependence_of(600, {jittered("a"), jittered("b"), jittered("c")},
                                            [](Index row) { return noise(row / 6, "y"); });
  EXPECT_EQ(found.units.value_or(FoundUnits()).levels.size(), 100);
  EXPECT_TRUE(found.fixes_target);
}

TEST(Units, ShowAsACodeWhoseRowsHardlyDiffer) {
  const Cell code = [](Index row) { return 3 * std::floor(static_cast<double>(row) / 6); };
  const RowDependence found = dependence_of(600, {jittered("a"), code, jittered("b")},
                                            [](Index row) { return noise(row, "y"); });
  EXPECT_EQ(found.units.value_or(FoundUnits()).columns, std::vector<Index>{1});
}

TEST(Units, AreNotRowsWhoseRoundedTargetFollowsTheirInputs) {
  const auto copy = [](double factor) {
    return [factor](Index row) { return factor * noise(row, "a"); };
  };
  const Cell rounded = [](Index row) { return std::round(20 * noise(row, "a")); };
  EXPECT_FALSE(dependence_of(600, {copy(1), copy(-2)}, rounded).units);
}

TEST(Units, TakeInNoColumnThatMerelyDriftsWithThem) {
  const Cell month = [](Index i) { return die(i, "month", 30); };
  const Cell size = [&](Index i) { return 2 * month(i) + die(i, "size", 5); };
  const Cell adverts = [&](Index i) { return noise(static_cast<Index>(month(i)), "adverts"); };
  const RowDependence found =
      dependence_of(3'000, {size, month, adverts}, [](Index i) { return noise(i, "y"); });
  EXPECT_EQ(found.units.value_or(FoundUnits()).levels.size(), 30);
}

TEST(Copies, WithAnotherWeightKeepIt) {
  const Encoding encoding{.columns = {{"x"}}, .targets = {{"y"}}};
  RowRoles roles;
  TableRows table{
      {[](Index row, Index) { return noise(row % 50, "x"); }, every_row(150)}, {}, &roles};
  for (Index row = 0; row < 150; ++row) {
    table.targets.push_back(noise(row % 50, "y"));
    roles.weights.push_back(row < 100 ? 1 : 20);
  }
  EXPECT_EQ(find_dependence(encoding, table).distinct.size(), 100);
}

TEST(Copies, OfMeasurementsCountOnce) {
  const auto original = [](Index row) { return row < 300 ? row : row % 7; };
  const RowDependence found = dependence_of(900,
                                            {[&](Index i) { return noise(original(i), "a"); },
                                             [&](Index i) { return die(original(i), "b", 3); }},
                                            [&](Index i) { return noise(original(i), "y"); });
  EXPECT_EQ(found.distinct, every_row(300));
  EXPECT_EQ(found.originals[899], 899 % 7);
}

TEST(Copies, AreNotTheTiesOfAFewDiscreteColumns) {
  const Cell first = [](Index i) { return die(i, "a", 4); };
  const Cell second = [](Index i) { return die(i, "b", 3); };
  const Cell coin = [](Index i) { return die(i, "y", 2); };
  EXPECT_EQ(dependence_of(2'000, {first, second}, coin).distinct.size(), 2'000);
  EXPECT_EQ(
      dependence_of(2'000, {first, second}, [&](Index i) { return first(i) > second(i) ? 1 : 0; })
          .distinct.size(),
      2'000);

  // One column decides three more, and the target is rare.
  const Cell product = [](Index i) { return die(i, "product", 40); };
  const auto of_product = [&](const char* name) -> Cell {
    return [&, name](Index i) { return noise(static_cast<Index>(product(i)), name); };
  };
  const Cell rare = [](Index i) { return die(i, "y", 30) == 0 ? 1 : 0; };
  EXPECT_EQ(dependence_of(
                3'000, {product, of_product("a"), of_product("b"), of_product("c"), second}, rare)
                .distinct.size(),
            3'000);
}

TEST(Copies, OfADiscreteTableKeepItsTies) {
  std::vector<Cell> inputs;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    inputs.emplace_back([name](Index i) { return std::floor(std::exp(noise(i / 6, name))); });
  }
  EXPECT_EQ(
      dependence_of(6 * 700, inputs, [](Index i) { return die(i / 6, "y", 2); }).distinct.size(),
      700);
}

TEST(Units, ShowAsCoarseColumnsThatStayTogetherInAnyOrder) {
  const auto rounded = [](const char* name, double spread) -> Cell {
    return [=](Index i) { return std::round(spread * noise(i % 120, name)); };
  };
  const RowDependence found =
      dependence_of(720,
                    {rounded("age", 12), [](Index i) { return noise(i, "dose"); },
                     rounded("height", 9), rounded("weight", 14), rounded("site", 1)},
                    [](Index i) { return noise(i, "y"); });
  ASSERT_TRUE(found.units);
  EXPECT_EQ(found.units->levels.counts, std::vector<Index>(120, 6));
  EXPECT_THAT(found.units->columns, ::testing::UnorderedElementsAre(0, 2, 3, 4));
  EXPECT_FALSE(found.fixes_target);
}

TEST(Units, MayEachHaveOneTarget) {
  const auto shared = [](const char* name) -> Cell {
    return [=](Index i) { return noise(i / 5, name); };
  };
  const RowDependence found =
      dependence_of(500, {shared("a"), shared("b"), [](Index i) { return noise(i, "scan"); }},
                    [](Index i) { return die(i / 5, "y", 2); });
  ASSERT_TRUE(found.units);
  EXPECT_TRUE(found.fixes_target);
}

TEST(Units, AreNotTheValuesOfAColumnThatOthersAreComputedFrom) {
  const Cell celsius = [](Index i) { return std::round(80 * noise(i, "t")) / 10; };
  const std::vector<Cell> inputs{celsius, [&](Index i) { return 32 + 1.8 * celsius(i); },
                                 [&](Index i) { return std::floor(std::abs(celsius(i))); },
                                 [](Index i) { return die(i, "a", 30); },
                                 [](Index i) { return die(i, "b", 30); }};
  EXPECT_FALSE(dependence_of(3'000, inputs, [](Index i) { return noise(i, "y"); }).units);
}

}  // namespace
}  // namespace dubito
