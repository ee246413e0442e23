#include "app/imported/backbone.h"

#include <algorithm>
#include <utility>

#include "app/datasets/holdout_split.h"
#include "app/imported/frozen_rows.h"
#include "app/novelty/draw_lines.h"
#include "core/hash.h"
#include "core/shape.h"
#include "core/text.h"
#include "graph/leaves.h"
#include "model/fixed_work.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// The copies of a graph then hold their weights once.
void share_constants(Bindings& bindings) {
  std::vector<Value> roots;
  for (const auto& [name, value] : bindings) roots.push_back(value);
  std::map<std::pair<const void*, std::size_t>, std::uint64_t> hashes;
  std::map<std::tuple<std::uint64_t, Shape, ElementType>, Value> known;
  roots = rewrite(roots, [&](const Node& node, const Value& rebuilt) {
    if (!node.attributes.tensor || !node.inputs.empty()) return rebuilt;
    const Tensor& numbers = *node.attributes.tensor;
    const auto [hash, is_new] =
        hashes.try_emplace({numbers.bytes().data(), numbers.bytes().size()});
    if (is_new) hash->second = hash_bytes(numbers.bytes());
    const Value& first =
        known.try_emplace({hash->second, numbers.shape(), numbers.type()}, rebuilt).first->second;
    const std::span held = Node::of(first).attributes.tensor->bytes();
    return held.data() == numbers.bytes().data() || std::ranges::equal(held, numbers.bytes())
               ? first
               : rebuilt;
  });
  for (auto next = roots.begin(); auto& [name, value] : bindings) value = *next++;
}

bool reads_input(const Value& value, const Encoding& encoding) {
  return std::ranges::any_of(variables_of({&value, 1}), [&](const Value& variable) {
    return Node::of(variable).attributes.label == encoding.input_name();
  });
}

}  // namespace

Bindings frozen_part(const Encoding& encoding, std::span<const Index> lengths,
                     const std::function<Model(std::optional<Index>)>& model_at) {
  if (lengths.size() < 2) return without_fixed_work(model_at({})).inputs;
  Bindings results = without_fixed_work(model_at(lengths.back())).inputs;
  const Value length = real_length(input_variable(encoding), encoding.inputs);
  for (auto shorter = lengths.rbegin() + 1; shorter != lengths.rend(); ++shorter) {
    const Value fits = static_cast<double>(*shorter + 1) - length;
    for (const auto& [name, value] : without_fixed_work(model_at(*shorter)).inputs)
      results.at(name) = choose(fits, value, results.at(name));
    share_constants(results);
  }
  return results;
}

void run_backbone(Backbone& backbone, Index row_work, const TrainingSet& set,
                  const FitOptions& options, const Console& console) {
  const Data data = training_data(set);
  const Index rows = set.training.rows();
  std::vector<Value> values;
  for (const auto& [name, value] : backbone.results) values.push_back(value);
  Index tenths = 0;
  const auto tell = [&](Index done) {
    console.throw_if_interrupted();
    if (done == rows || std::exchange(tenths, 10 * done / rows) == tenths) return;
    console.note(fmt::format("Ran the frozen layers on {} of {}.", done, counted(rows, "row")));
  };
  const std::vector<Tensor> results = frozen_rows(values, data, row_work, options, tell);
  backbone.rows = {{Encoding::target_site, data.at(Encoding::target_site)}};
  for (auto next = results.begin(); const auto& [name, value] : backbone.results)
    backbone.rows[name] = *next++;
}

FeatureSet on_features(PosteriorContents& contents, const Backbone& backbone,
                       const TrainingSet& set) {
  TrainingSet features = set;
  Encoding& encoding = features.encoding;
  encoding.kind = Encoding::Kind::arrays;
  encoding.inputs.clear();
  Bindings bindings;
  std::vector<Value> parts;
  for (const auto& [name, value] : backbone.results) {
    if (reads_input(value, set.encoding)) {
      encoding.inputs.push_back({name, value.shape()});
      parts.push_back(flatten(value));
    } else {
      bindings.emplace(name, value);
    }
  }
  for (std::size_t k = 0; k < encoding.inputs.size(); ++k)
    bindings.emplace(encoding.inputs[k].name,
                     unpacked(input_variable(encoding), encoding.inputs, k));
  substitute_inputs(contents, bindings);
  features.training.inputs =
      packed_rows(encoding.inputs, backbone.rows, every_row(set.training.rows()),
                  contents.precision(), "the frozen layers");
  contents.encoding = encoding;
  return {std::move(features), concatenate(parts)};
}

void substitute_inputs(PosteriorContents& contents, const Bindings& bindings) {
  std::vector<Value*> places;
  for (auto& [name, value] : contents.outcome->parameters) places.push_back(&value);
  if (contents.novelty)
    places.insert(places.end(), {&contents.novelty->share, &contents.novelty->log_temperature});
  std::vector<Value> values;
  values.reserve(places.size());
  for (const Value* place : places) values.push_back(*place);
  values = substitute(values, bindings);
  for (std::size_t k = 0; k < places.size(); ++k) *places[k] = values[k];
}

}  // namespace dubito
