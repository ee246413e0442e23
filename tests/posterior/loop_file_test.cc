// Model files whose loops have been tampered with.

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "dubito/scan.h"
#include "graph/leaves.h"
#include "posterior/contents.h"
#include "storage/json.h"
#include "storage/safetensors.h"
#include "support/errors.h"

namespace dubito {
namespace {

class LoopFile : public ::testing::Test {
 protected:
  LoopFile() {
    const Value w = variable("w", {});
    const auto outer = [&](const Value& s, const Value& x) {
      const auto inner = [&](const Value& z, const Value& y) { return std::pair(z * s + y, z); };
      return scan(inner, w, x);
    };
    const auto [last, all] = scan(outer, w, broadcast_to(w, {2, 2}));
    PosteriorContents contents;
    contents.table["w"] = Tensor({1}, std::vector<double>{2});
    contents.latents.emplace("site", last + sum(all));
    bytes_ = PosteriorContents::wrap(contents).to_bytes();
    graph_ = parse_json(parse_safetensors(bytes_).metadata.at("graph"));
  }

  [[nodiscard]] double run(const nlohmann::json& graph) const {
    TensorFile file = parse_safetensors(bytes_);
    file.metadata.erase("checksum");
    file.metadata["graph"] = graph.dump();
    return Posterior::from_bytes(safetensors_bytes(file)).sample("site")[0];
  }

  std::vector<std::byte> bytes_;
  nlohmann::json graph_;
};

// The inner states are 2, 6, 14, and then 2, 30, 422.
TEST_F(LoopFile, RunsAsItWasSaved) { EXPECT_EQ(run(graph_), 422 + 2 + 6 + 2 + 30); }

TEST_F(LoopFile, RunsOrIsRefusedHoweverItIsRewired) {
  Index refused = 0;
  for (std::size_t node = 0; node < graph_["nodes"].size(); ++node) {
    const std::size_t inputs = graph_["nodes"][node].value("inputs", std::vector<Index>{}).size();
    for (std::size_t k = 0; k < inputs * node; ++k) {
      nlohmann::json graph = graph_;
      graph["nodes"][node]["inputs"][k % inputs] = k / inputs;
      try {
        static_cast<void>(run(graph));
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("cannot be opened"));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(LoopFile, CannotNameAValueOfAStep) {
  for (std::size_t node = 0; node < graph_["nodes"].size(); ++node) {
    if (graph_["nodes"][node]["op"] == "loop_state") graph_["latents"]["site"] = node;
  }
  EXPECT_THAT([&] { return run(graph_); }, fails_with("names a node that is inside a loop"));
}

/// Loops of so many steps, each of which starts from the state of the one around it.
nlohmann::json nest_of(std::size_t depth, Index steps) {
  nlohmann::json nodes{{{"op", "variable"}, {"integers", {0}}, {"label", "w"}}};
  for (std::size_t k = 0; k < depth; ++k) {
    nodes.push_back({{"op", "loop_start"}, {"integers", {steps, 0, 0}}});
    nodes.push_back({{"op", "loop_state"}, {"inputs", {2 * k + 1, 2 * k}}, {"integers", {0}}});
  }
  for (std::size_t state = 2 * depth; state > 0; state -= 2) {
    const std::size_t next = nodes.size() - 1;
    nodes.push_back({{"op", "loop_recurrence"}, {"inputs", {state - 1, state, next}}});
    nodes.push_back({{"op", "loop_last"}, {"inputs", {state - 1, next + 1, state}}});
  }
  return {{"latents", {{"site", nodes.size() - 1}}}, {"nodes", nodes}};
}

TEST_F(LoopFile, CannotAskForEndlessWork) {
  EXPECT_EQ(run(nest_of(3, 10)), 2);
  EXPECT_THAT([&] { return run(nest_of(3, 10'000)); }, fails_with("compute over 1e+10 numbers"));
  EXPECT_THAT([&] { return run(nest_of(1, Index{1} << 40)); }, fails_with("needs from 1 to"));
  EXPECT_THAT([&] { return run(nest_of(1, -1)); }, fails_with("needs from 1 to"));
  EXPECT_THAT([&] { return run(nest_of(9, 1)); }, fails_with("nest more than 8 deep"));
}

}  // namespace
}  // namespace dubito
