// LSTM, GRU and RNN, as scans. Each direction has a layer on its input and one on its state.

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/folding.h"
#include "onnx/operators/layers.h"
#include "onnx/operators/selections.h"
#include "ops/compute.h"
#include "ops/internal.h"
#include "ops/loops/nodes.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

/// For each of PyTorch's gates in turn, its place among ONNX's.
std::vector<Index> gates_of(std::string_view op) {
  if (op == "LSTM") return {0, 2, 3, 1};
  return op == "GRU" ? std::vector<Index>{1, 0, 2} : std::vector<Index>{0};
}

/// One direction of a node. Its values are [sequences of a row, units], or [units] if it has one.
class Cell {
 public:
  Cell(Call& call, Index direction)
      : call_(call),
        direction_(direction),
        gates_(gates_of(call.node.op)),
        units_(call.known(2).shape().back()),
        on_input_(layer_of(1, "ih")),
        on_state_(layer_of(2, "hh")) {}

  [[nodiscard]] Value input_terms(const Value& x) const {
    return matmul(x, on_input_.weights) + on_input_.bias;
  }

  /// The state, and an LSTM's memory, after a step with those input terms.
  [[nodiscard]] Values step(const Value& terms, const Values& state) const {
    const auto recurrent = [&](const Value& h) {
      return matmul(h, on_state_.weights) + on_state_.bias;
    };
    const Value own = recurrent(state[0]);
    const Value sums = terms + own;
    if (gates_.size() == 1) return {activated(sums, 0, tanh)};
    if (gates_.size() == 3) {
      const Value update = activated(gate(sums, 0), 0, sigmoid);
      const Value reset = activated(gate(sums, 1), 0, sigmoid);
      const Value recalled = call_.integer("linear_before_reset", 0) != 0
                                 ? reset * gate(own, 2)
                                 : gate(recurrent(reset * state[0]), 2);
      return {(1 - update) * activated(gate(terms, 2) + recalled, 1, tanh) + update * state[0]};
    }
    const auto opening = [&](Index k, const Value& memory) {
      if (!call_.has(7)) return activated(gate(sums, k), 0, sigmoid);
      const Value peepholes = flatten(slice(call_.tensor(7).plain(), direction_, 1, 0));
      return activated(gate(sums, k) + gate(peepholes, k) * memory, 0, sigmoid);
    };
    const Value memory =
        opening(2, state[1]) * state[1] + opening(0, state[1]) * activated(gate(sums, 3), 1, tanh);
    return {opening(1, memory) * activated(memory, 2, tanh), memory};
  }

 private:
  [[nodiscard]] Value gate(const Value& all, Index k) const {
    return slice(all, k * units_, units_);
  }

  [[nodiscard]] Value activated(const Value& x, Index k, Value (*usual)(const Value&)) const {
    const auto listed = call_.node.attributes.find("activations");
    const auto place =
        static_cast<std::size_t>(direction_ * std::max<Index>(std::ssize(gates_) - 1, 1) + k);
    if (listed == call_.node.attributes.end() || place >= listed->second.texts.size())
      return usual(x);
    const std::string name = lower_case(listed->second.texts[place]);
    if (name == "relu") return relu(x);
    if (name != "tanh" && name != "sigmoid")
      fail("its activation is {}, which dubito lacks.", in_quotes(name));
    return name == "tanh" ? tanh(x) : sigmoid(x);
  }

  /// Under the names of PyTorch's module, whose earlier layers have the lower numbers.
  [[nodiscard]] std::string source_name(std::size_t input, std::string_view kind,
                                        std::string_view side) const {
    const std::string module = module_of(call_.node);
    const char* const way = direction_ > 0 ? "_reverse" : "";
    const std::vector<WeightLayer>& layers = call_.context.layers;
    const std::string prefix = printable(module.empty() ? "" : module + '.');
    if (module.empty() && !call_.node.name.starts_with('/') && call_.node.scopes.empty())
      return fmt::format("{}:{}{}", printable(call_.node.inputs[input]), side, way);
    const auto named = [&](std::string_view what, Index k) {
      return fmt::format("{}{}_{}_l{}{}", prefix, what, side, k, way);
    };
    Index k = 0;
    while (std::ranges::any_of(
        layers, [&](const auto& layer) { return layer.weights_source.name == named("weight", k); }))
      ++k;
    return named(kind, k);
  }

  LayerVariables layer_of(std::size_t input, std::string_view side) {
    ImportContext& context = call_.context;
    const Index width = std::ssize(gates_) * units_;
    const Shape& shape = call_.known(input).shape();
    if (shape.size() != 3 || shape[1] != width)
      fail("its weights have shape {}, but it has {} units.", to_string(shape), units_);
    std::vector<Index> lines;
    for (const Index own : gates_) {
      for (Index unit = 0; unit < units_; ++unit) lines.push_back(own * units_ + unit);
    }
    const auto as_module = [lines](const Value& x) {
      return taken(x.shape().size() == 2 ? transpose(x) : x, 0, lines);
    };
    const auto own_part = [&](std::size_t from) {
      return std::get<ConstantTensor>(
          squeezed(stretch_of(call_.known(from), 0, direction_, 1, context.budget), 0));
    };
    const Source bias_source{call_.has(3) ? source_name(3, "bias", side) : "", as_module};
    LayerVariables variables = add_layer(context, "", lower_case(call_.node.op),
                                         permuted(own_part(input), {1, 0}, context.budget),
                                         {source_name(input, "weight", side), as_module});
    if (!call_.has(3)) return variables;
    const Operand bias = stretch_of(own_part(3), 0, input == 1 ? 0 : width, width, context.budget);
    if (rank_of(bias) != 1) fail("its bias is no list for each direction.");
    fold(context.layers.back(), {}, std::get<ConstantTensor>(bias).doubles(), context.budget);
    context.layers.back().bias_source = bias_source;
    return variables;
  }

  Call& call_;
  Index direction_;
  std::vector<Index> gates_;
  Index units_;
  LayerVariables on_input_;
  LayerVariables on_state_;
};

Operand recurrence(Call& call) {
  Budget& budget = call.context.budget;
  const bool has_rows_first = call.integer("layout", 0) != 0;
  const auto by_time = [&](const Operand& operand) -> Operand {
    if (rank_of(operand) != 3)
      fail("its input of shape {} needs three axes.", to_string(whole_shape(operand)));
    return has_rows_first ? tensor_of(operand).transposed({1, 0, 2}) : operand;
  };
  const Activation x = tensor_of(by_time(call.operand(0)));
  const Index steps = x.shape()[x.row_axis(0)];
  const Index count = x.shape()[1];
  const Index features = x.shape()[x.row_axis(2)];
  if (!x.is_data() || rank_of(call.operand(2)) != 3 || call.integer("input_forget", 0) != 0)
    fail("it needs data, three axes of weights, and gates of its own for input and forgetting.");
  const Index units = call.known(2).shape().back();
  const auto of_step = [&](const Value& value) {
    const Index width = value.shape().back();
    return viewed(value, count == 1 ? Shape{width} : Shape{count, width});
  };
  const auto like_x = [&](const Operand& operand) {
    return aligned({x, operand}, budget)[1].plain();
  };

  std::optional<Value> lengths;
  if (call.has(4)) {
    lengths = of_step(
        like_x(with_shape(call.operand(4), {1, element_count(whole_shape(call.operand(4))), 1})));
  }

  const std::size_t way = call.choice("direction", {"forward", "reverse", "bidirectional"});
  std::vector<Values> outputs(call.node.op == "LSTM" ? 3 : 2);  // Each for every direction.
  for (Index direction = 0; direction < (way == 2 ? 2 : 1); ++direction) {
    const Cell cell(call, direction);
    call.context.add_work(steps * count, call.known(1).shape()[1] * (features + units));
    Values state;
    for (std::size_t input = 5; input < 4 + outputs.size(); ++input) {
      const Value start =
          call.has(input)
              ? like_x(stretch_of(by_time(call.operand(input)), 0, direction, 1, budget))
              : 0;
      state.push_back(of_step(expand(start, {{1, count, units}, true})));
    }
    const auto step = [&](const Values& before, const Values& entries) {
      Values next = cell.step(of_step(entries[0]), before);
      if (!lengths) return Scanned{next, {next[0]}};
      const Value is_real = greater(*lengths, entries[1]);
      const Value output = where_positive(next[0], is_real);
      for (std::size_t k = 0; k < next.size(); ++k) next[k] = blend(is_real, next[k], before[k]);
      return Scanned{next, {output}};
    };
    const Scanned ran =
        scan_course(step, state, {cell.input_terms(x.plain()), counting_numbers(steps)},
                    {.steps = steps, .backwards = way == 1 || direction == 1});
    outputs[0].push_back(reshape(ran.outputs[0], {steps, 1, count, units}));
    for (std::size_t k = 0; k < state.size(); ++k)
      outputs[k + 1].push_back(reshape(ran.state[k], {1, count, units}));
  }

  std::optional<Batch> batch = x.batch();
  std::vector<Operand> results;
  for (const Values& last : std::span(outputs).subspan(1))
    results.push_back(by_time(Activation(concatenate(last, 0), batch)));
  if (batch) batch->axis = 2;
  const Activation all(concatenate(outputs[0], 1), batch);
  results.insert(results.begin(), has_rows_first ? all.transposed({2, 0, 1, 3}) : all);
  return call.give(results);
}

}  // namespace

std::vector<OpSpec> recurrent_ops() {
  return {{"GRU", "activations direction hidden_size layout linear_before_reset", recurrence},
          {"LSTM", "activations direction hidden_size input_forget layout", recurrence},
          {"RNN", "activations direction hidden_size layout", recurrence}};
}

}  // namespace dubito::onnx
