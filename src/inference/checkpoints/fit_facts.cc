#include "inference/checkpoints/fit_facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_map>

#include "core/hash.h"
#include "core/text.h"
#include "graph/op.h"
#include "inference/plan.h"
#include "inference/precision.h"
#include "kernels/table.h"

namespace dubito {
namespace {

constexpr const char* data_fact = "data";
constexpr const char* model_fact = "model";

class Digest {
 public:
  template <class Range>
  void add(const Range& values) {
    bits_ = hash_bytes(std::as_bytes(std::span(values)), bits_);
  }

  void add(const Tensor& tensor) {
    add(tensor.shape());
    add(tensor.bytes());
  }

  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", bits_); }

 private:
  std::uint64_t bits_ = 0;
};

std::string digest_of(const Data& data) {
  Digest digest;
  for (const auto& [name, tensor] : data) {
    digest.add(name);
    digest.add(tensor);
  }
  return digest.text();
}

void add_graph(Digest& digest, const LogJoint& joint) {
  std::vector<Value> roots{joint.global_term};
  if (joint.row_term) roots.push_back(*joint.row_term);
  std::unordered_map<const Node*, Index> numbers;
  for (const Value& value : topological_order(roots)) {
    const Node& node = Node::of(value);
    numbers.emplace(&node, std::ssize(numbers));
    std::vector<Index> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value& input : node.inputs) inputs.push_back(numbers.at(&Node::of(input)));
    digest.add(std::string_view(node.op->name));
    digest.add(inputs);
    digest.add(node.attributes.integers);
    digest.add(node.attributes.label);
    if (node.attributes.tensor) digest.add(*node.attributes.tensor);
  }
}

/// The graph holds the priors, the guide and every constant. A user's function cannot be read, but
/// its value at the start tells most changes.
std::string model_digest(const Plan& plan) {
  Digest digest;
  add_graph(digest, plan.joint);
  for (const Recipe& block : plan.recipe.parts()) {
    if (block.own_joint) add_graph(digest, *block.own_joint);
  }
  for (const Parameter& parameter : plan.joint.parameters) {
    const Start& start = parameter.start;
    digest.add(parameter.name);
    digest.add(std::array{start.mean, start.spread, start.held_in_warmup ? 1.0 : 0.0,
                          parameter.prior_scale});
    if (start.trained) digest.add(*start.trained);
  }
  if (const Callback* callback = plan.callback) {
    std::vector<double> gradient(plan.recipe.uses_gradient ? callback->start.size() : 0);
    digest.add(callback->start);
    digest.add(std::array{callback->log_density(callback->start, gradient)});
  }
  return digest.text();
}

void add_recipe(FitFacts& facts, const Recipe& recipe, const std::string& prefix) {
  facts[prefix + "method"] = printable(recipe.name);
  facts[prefix + "batch"] = fmt::to_string(recipe.batch);
  if (!recipe.sites.empty()) {
    facts[prefix + "sites"] = printable(fmt::to_string(fmt::join(recipe.sites, "|")));
  }
  for (const auto& [name, value] : recipe.options) facts[prefix + name] = fmt::to_string(value);
  for (const auto& [name, word] : recipe.choices) facts[prefix + name] = printable(word);
}

}  // namespace

FitFacts facts_of(const Plan& plan) {
  const Recipe& recipe = plan.recipe;
  const FitOptions& options = plan.request.options;
  FitFacts facts{
      {data_fact, digest_of(plan.request.data)}, {model_fact, model_digest(plan)},
      {"dubito's version", DUBITO_VERSION},      {"steps", fmt::to_string(recipe.steps)},
      {"warmup", fmt::to_string(recipe.warmup)}, {"chains", fmt::to_string(recipe.chains)},
      {"seed", fmt::to_string(options.seed)},    {"precision", word_for(options.precision)}};
  if (options.keep) facts["keep"] = fmt::to_string(*options.keep);
  add_recipe(facts, recipe, "");
  for (std::size_t i = 0; i < recipe.blocks.size(); ++i) {
    add_recipe(facts, recipe.blocks[i], fmt::format("block{}.", i));
  }
  return facts;
}

std::string differences(const FitFacts& earlier, const FitFacts& now) {
  const auto value = [](const FitFacts& facts, const std::string& name) {
    return facts.contains(name) ? printable(facts.at(name)) : "unset";
  };
  const auto differs = [&](const std::string& name) {
    return value(earlier, name) != value(now, name);
  };
  const auto change = [&](const std::string& name) {
    return fmt::format("{} was {} and is now {}", printable(name), value(earlier, name),
                       value(now, name));
  };
  // Much follows from the method and the data, which would only hide the cause.
  if (differs("method")) return change("method");
  if (differs(data_fact)) return "the data, or how it is read or split, has changed";
  FitFacts all = earlier;
  all.insert(now.begin(), now.end());
  std::vector<std::string> changes;
  for (const auto& [name, unused] : all) {
    if (name != model_fact && differs(name)) changes.push_back(change(name));
  }
  if (changes.empty()) return "the network, its likelihood or its priors have changed";
  return fmt::to_string(fmt::join(changes, ", "));
}

std::string platform() {
  return fmt::format("{} and compiler {}", kernels::instruction_set(), __VERSION__);
}

}  // namespace dubito
