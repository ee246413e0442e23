#include "ops/families/augment.h"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "graph/executor.h"
#include "graph/leaves.h"
#include "support/errors.h"

namespace dubito {
namespace {

using Pixels = std::vector<double>;

/// What 64 copies of an image become, whose pixels count from 0.
std::set<Pixels> augmented_copies(Augmentation kind, Index height, Index width) {
  constexpr Index rows = 64;
  const Index size = height * width;
  Pixels all(rows * size);
  for (Index i = 0; i < rows * size; ++i) all[i] = static_cast<double>(i % size);
  const Value image = variable("image", {.shape = {height, width, 1}, .per_row = true});
  const Value changed = augmented(image, {&kind, 1});
  const auto program = Program<double>::compile({&changed, 1}, {}, rows);
  const Data data{{"image", Tensor({rows, height, width, 1}, all)}};
  Executor<double> executor(program, data);
  std::set<Pixels> found;
  std::vector<Index> tile(program.lanes);
  for (Index first = 0; first < rows; first += program.lanes) {
    std::iota(tile.begin(), tile.end(), first);
    executor.load(tile, first / program.lanes);
    executor.run_loaded(Key(1));
    for (Index lane = 0; lane < program.lanes; ++lane) {
      Pixels own(size);
      for (Index i = 0; i < size; ++i) own[i] = executor.output(0)[i * program.lanes + lane];
      found.insert(own);
    }
  }
  return found;
}

TEST(Augment, ReflectsSomeRows) {
  const Pixels plain{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(augmented_copies(Augmentation::mirror, 2, 3), (std::set{plain, {2, 1, 0, 5, 4, 3}}));
  EXPECT_EQ(augmented_copies(Augmentation::flip, 2, 3), (std::set{plain, {3, 4, 5, 0, 1, 2}}));
}

TEST(Augment, ShiftsByWholePixelsAndRepeatsTheEdge) {
  std::set<Pixels> wanted;
  for (const int move : {-1, 0, 1}) {
    Pixels line(14);
    for (int i = 0; i < 14; ++i) line[i] = std::clamp(i + move, 0, 13);
    wanted.insert(line);
  }
  EXPECT_EQ(augmented_copies(Augmentation::shift, 1, 14), wanted);
}

TEST(Augment, IsNamedByWords) {
  EXPECT_TRUE(augmentations_named("--augment", {"none"}).empty());
  EXPECT_EQ(augmentations_named("--augment", {"zoom", "mirror", "zoom"}),
            (std::vector{Augmentation::mirror, Augmentation::zoom}));
  EXPECT_THAT([] { augmentations_named("--augment", {"miror"}); }, fails_with("\"mirror\""));
}

}  // namespace
}  // namespace dubito
