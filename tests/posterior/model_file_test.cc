#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "support/errors.h"
#include "support/random_graph.h"
#include "support/snapshot.h"

namespace dubito {
namespace {

class RandomGraphs : public ::testing::TestWithParam<int> {};

TEST_P(RandomGraphs, GiveTheSameNumbersAndBytesOnceSavedAndLoaded) {
  const RandomGraph graph{Key(GetParam())};
  const std::set<const Op*> used = ops_in(graph.posterior());
  for (const Op* op : stored_ops()) EXPECT_TRUE(used.contains(op)) << op->name;
  const std::vector<std::byte> bytes = graph.posterior().to_bytes();
  const Posterior loaded = Posterior::from_bytes(bytes);
  EXPECT_TRUE(loaded.to_bytes() == bytes);
  const Data after = snapshot(loaded, graph.data());
  for (const auto& [name, before] : snapshot(graph.posterior(), graph.data())) {
    EXPECT_EQ(after.at(name).shape(), before.shape()) << name;
    EXPECT_EQ(numbers_of(after.at(name)), numbers_of(before)) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Some, RandomGraphs, ::testing::Range(0, 2));
INSTANTIATE_TEST_SUITE_P(Slow, RandomGraphs, ::testing::Range(2, 20));

PosteriorContents with_latent(const std::function<Value(const Value&)>& build) {
  PosteriorContents contents;
  contents.table["w"] = Tensor({1}, std::vector<float>{0.5});
  contents.latents.emplace("site", build(variable("w", {})));
  return contents;
}

TEST(ModelBytes, AreRefusedWhereverTheyAreCutOrChanged) {
  const std::vector<std::byte> sound =
      PosteriorContents::wrap(with_latent([](const Value& w) { return w + 2; })).to_bytes();
  for (std::size_t i = 0; i < sound.size(); ++i) {
    EXPECT_THROW(Posterior::from_bytes(std::span(sound).first(i)), InputError) << i;
    std::vector<std::byte> changed = sound;
    changed[i] ^= std::byte{1} << (i % 8);
    EXPECT_THROW(Posterior::from_bytes(changed), InputError) << i;
  }
}

TEST(ModelBytes, MayHoldAGraphOfGreatDepth) {
  const auto chain = [](Value w) {
    for (int i = 0; i < 20'001; ++i) w = -w;
    return w;
  };
  EXPECT_EQ(Posterior::from_bytes(PosteriorContents::wrap(with_latent(chain)).to_bytes())
                .sample("site")[0],
            -0.5);
}

TEST(ModelBytes, CannotClaimMoreMemoryThanThereIs) {
  const auto vast = [](const Value& w) { return sum(exp(broadcast_to(w, {1 << 20, 1 << 20})), 0); };
  const Posterior posterior =
      Posterior::from_bytes(PosteriorContents::wrap(with_latent(vast)).to_bytes());
  EXPECT_THAT([&] { return posterior.sample("site"); }, fails_with("TB"));
}

}  // namespace
}  // namespace dubito
