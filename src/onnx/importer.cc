#include "onnx/importer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/typing.h"

namespace dubito::onnx {
namespace {

const OpSpec* spec_of(std::string_view name) {
  static const std::map<std::string_view, OpSpec> specs = [] {
    std::map<std::string_view, OpSpec> all;
    for (const auto family :
         {attention_ops, control_ops, convolution_ops, elementwise_ops, gathering_ops,
          normalisation_ops, pool_ops, product_ops, recurrent_ops, reduction_ops, resizing_ops,
          selection_ops, shape_ops}) {
      for (const OpSpec& spec : family()) all.emplace(spec.name, spec);
    }
    return all;
  }();
  const auto found = specs.find(name);
  return found == specs.end() ? nullptr : &found->second;
}

/// An attribute that is not understood could change the answer, so it is refused as an op is.
void list_unsupported(const Graph& graph, std::set<std::string>& unsupported) {
  constexpr std::size_t longest_name = 60;
  for (const FileNode& node : graph.nodes) {
    const OpSpec* spec = spec_of(node.op);
    if (spec == nullptr) {
      unsupported.insert(printable(node.op.substr(0, longest_name)));
      continue;
    }
    if (node.outputs.empty()) fail("its {} node has no output.", node.op);
    const std::vector<std::string> known = split(spec->attributes, ' ');
    for (const auto& [name, value] : node.attributes) {
      if (value.graph) list_unsupported(*value.graph, unsupported);
      if (std::ranges::count(known, name) > 0) continue;
      unsupported.insert(fmt::format("{} with {}", node.op, in_quotes(name)));
    }
  }
}

void require_modest(const Operand& operand) {
  constexpr Index largest_row = Index{1} << 26;
  if (rank_of(operand) > static_cast<Index>(most_axes)) {
    fail("its result has more than {} axes.", most_axes);
  }
  const auto* activation = std::get_if<Activation>(&operand);
  if (activation != nullptr && element_count(activation->shape()) > largest_row) {
    fail("a row of shape {} is too large.", to_string(activation->shape()));
  }
}

/// The call as it would be in a batch of one more row, if that differs.
std::optional<Call> with_more_rows(Call call) {
  bool differs = false;
  for (std::optional<Operand>& input : call.inputs) {
    const auto* known = input ? std::get_if<ConstantTensor>(&*input) : nullptr;
    if (known == nullptr || !known->with_more_rows) continue;
    input = ConstantTensor(*known->with_more_rows);
    differs = true;
  }
  return differs ? std::optional(std::move(call)) : std::nullopt;
}

/// The number of rows may shape the data, but must not enter its numbers.
void require_no_count_of_rows(const Call& call) {
  static const std::set<std::string_view> shaping{"CastLike", "Expand", "Reshape", "Resize",
                                                  "Slice"};
  if (shaping.contains(call.node.op)) return;
  for (const std::optional<Operand>& input : call.inputs) {
    const auto* known = input ? std::get_if<ConstantTensor>(&*input) : nullptr;
    if (known != nullptr && known->with_more_rows &&
        known->with_more_rows->shape() == known->shape())
      fail("it computes with the number of rows, but rows must stay apart.");
  }
}

}  // namespace

void require_supported(const Graph& graph) {
  std::set<std::string> unsupported;
  list_unsupported(graph, unsupported);
  if (unsupported.empty()) return;
  fail("it uses {} that dubito lacks: {}.", counted(std::ssize(unsupported), "op"),
       fmt::join(unsupported, ", "));
}

bool only_reshapes(std::string_view op) {
  static const std::set<std::string_view> ops{"Cast",    "Flatten", "Identity",
                                              "Reshape", "Squeeze", "Unsqueeze"};
  return ops.contains(op);
}

Importer::Importer(const File& file, std::size_t bytes,
                   const std::optional<std::filesystem::path>& folder, bool has_open_batch)
    : tensors_(folder, budget_),
      context_{.opset = file.opset,
               .has_open_batch = has_open_batch,
               .budget = budget_,
               .tensors = tensors_,
               .run = std::bind_front(&Importer::run_subgraph, this)} {
  budget_.grant_for(bytes);
  ++uses_[file.outputs[0]];
  for (const FileNode& node : file.nodes) {
    for (const std::string_view name : node.inputs) uses_[name] += node.op == "Shape" ? 0 : 1;
    for (const std::string_view name : node.captured) uses_[name] += 2;
  }
}

void Importer::run(const Graph& graph) {
  for (const auto& [name, tensor] : graph.initializers) {
    initializers_.insert_or_assign(name, tensor);
    operands_.erase(name);
  }
  for (const FileNode& node : graph.nodes) {
    try {
      apply(node);
    } catch (const InputError& error) {
      const std::string_view name = node.name.empty() ? node.outputs[0] : node.name;
      fail("in its {} node {}, {}", node.op, in_quotes(name), error.what());
    }
  }
}

std::vector<Operand> Importer::run_subgraph(const Graph& graph,
                                            const std::vector<Operand>& inputs) {
  if (inputs.size() != graph.inputs.size())
    fail("its subgraph takes {} inputs, but is given {}.", graph.inputs.size(), inputs.size());
  if (++applied_ > most_nodes) fail("its loops unroll to more than {} nodes.", most_nodes);
  ++context_.depth;
  for (std::size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i].name, inputs[i]);
  run(graph);
  --context_.depth;
  std::vector<Operand> outputs;
  outputs.reserve(graph.outputs.size());
  for (const std::string_view name : graph.outputs) outputs.push_back(operand_named(name));
  return outputs;
}

std::vector<Operand> Importer::results_of(Call call) {
  std::vector<Operand> results{spec_of(call.node.op)->import(call)};
  results.insert(results.end(), call.later_outputs.begin(), call.later_outputs.end());
  for (Operand& result : results) {
    require_modest(result);
    result = typed(call, folded(result, budget_));
  }
  return results;
}

void Importer::apply(const FileNode& node) {
  if (++applied_ > most_nodes) fail("its loops unroll to more than {} nodes.", most_nodes);
  Call call{.node = node, .inputs = {}, .context = context_};
  for (const std::string_view name : node.inputs) {
    call.inputs.push_back(name.empty() ? std::nullopt : std::optional(operand_named(name)));
  }
  std::vector<Operand> results = results_of(call);
  if (const auto* activation = std::get_if<Activation>(results.data())) {
    require_no_count_of_rows(call);
    if (!only_reshapes(node.op)) {
      ends_with_layer_ = activation->layer.has_value();
      starts_with_layer_ = starts_with_layer_ && !context_.layers.empty();
    }
  } else if (const std::optional<Call> larger = with_more_rows(call)) {
    const std::vector<Operand> others = results_of(*larger);
    for (std::size_t i = 0; i < std::min(results.size(), others.size()); ++i) {
      auto* own = std::get_if<ConstantTensor>(&results[i]);
      const auto* other = std::get_if<ConstantTensor>(&others[i]);
      if (own == nullptr || other == nullptr) continue;
      const bool is_same = own->shape() == other->shape() &&
                           std::ranges::equal(own->numbers.bytes(), other->numbers.bytes());
      own->with_more_rows = is_same ? nullptr : std::make_shared<const ConstantTensor>(*other);
    }
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (i < results.size()) define(node.outputs[i], std::move(results[i]));
    if (i >= results.size() && call.wants(i)) fail("dubito lacks its output number {}.", i + 1);
  }
  // Constants are dropped after their last use, or the weights would be held twice.
  for (const std::string_view name : node.inputs) {
    if (initializers_.contains(name) && uses_[name] == 1) operands_.erase(name);
  }
}

void Importer::define(std::string_view name, Operand operand) {
  require_modest(operand);
  auto* activation = std::get_if<Activation>(&operand);
  if (activation != nullptr && (uses_[name] != 1 || context_.depth > 0)) activation->layer.reset();
  operands_.insert_or_assign(name, std::move(operand));
}

const Operand& Importer::operand_named(std::string_view name) {
  if (!operands_.contains(name)) {
    const auto tensor = initializers_.find(name);
    if (tensor == initializers_.end()) {
      fail("{} is not a weight, nor a result that dubito has computed.", in_quotes(name));
    }
    define(name, tensors_.read(tensor->second));
  }
  return operands_.at(name);
}

}  // namespace dubito::onnx
