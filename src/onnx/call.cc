#include "onnx/call.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/compute.h"

namespace dubito::onnx {
namespace {

constexpr std::size_t no_input = -1;

}  // namespace

Shape whole_shape(const Operand& operand) {
  const auto* known = std::get_if<ConstantTensor>(&operand);
  return known != nullptr ? known->shape() : std::get<Activation>(operand).whole_shape();
}

Index rank_of(const Operand& operand) { return std::ssize(whole_shape(operand)); }

Activation tensor_of(const Operand& operand) {
  return std::visit([](const auto& tensor) { return Activation(tensor); }, operand);
}

Operand folded(const Operand& operand, Budget& budget) {
  const auto* tensor = std::get_if<Activation>(&operand);
  if (tensor == nullptr || tensor->is_data()) return operand;
  const Value value = tensor->plain();
  const Value* source = &value;
  while (Node::of(*source).op->name == "reshape") source = Node::of(*source).inputs.data();
  if (const std::optional<Tensor>& numbers = Node::of(*source).attributes.tensor)
    return ConstantTensor{reshaped(*numbers, value.shape()), tensor->type};
  for (const Value& step : topological_order({&value, 1})) {
    if (Node::of(step).op->view == nullptr && !Node::of(step).inputs.empty())
      budget.spend(type_of(step).size());
  }
  return ConstantTensor{compute(value), tensor->type};
}

void ImportContext::add_work(Index outputs, Index each) {
  row_work +=
      static_cast<Index>(std::min(static_cast<double>(outputs) * static_cast<double>(each), 1e13));
}

DataType data_type_of(const Operand& operand) {
  return std::visit([](const auto& tensor) { return tensor.type; }, operand);
}

bool Call::is_known(std::size_t index) const {
  return std::holds_alternative<ConstantTensor>(operand(index));
}

std::vector<Operand> Call::operands() const {
  std::vector<Operand> all{operand(0)};
  for (std::size_t i = 1; i < inputs.size(); ++i) all.push_back(operand(i));
  return all;
}

const Operand& Call::operand(std::size_t index) const {
  if (!has(index)) fail("it lacks its input number {}.", index + 1);
  return *inputs[index];
}

const ConstantTensor& Call::known(std::size_t index) const {
  const auto* known = std::get_if<ConstantTensor>(&operand(index));
  if (known == nullptr) {
    fail("its input {} depends on the data, but must be a constant.",
         in_quotes(node.inputs[index]));
  }
  return *known;
}

Activation Call::tensor(std::size_t index) const { return tensor_of(operand(index)); }

double Call::number(std::string_view name, double usual) const {
  return number_in(no_input, name, usual);
}

Index Call::integer(std::string_view name, Index usual) const {
  return whole_number(number(name, static_cast<double>(usual)));
}

std::vector<Index> Call::integers(std::string_view name, std::vector<Index> usual) const {
  return node.attributes.contains(name) ? integers_in(no_input, name) : std::move(usual);
}

std::string_view Call::text(std::string_view name, std::string_view usual) const {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? usual : found->second.text;
}

std::vector<double> Call::numbers_in(std::size_t index, std::string_view name) const {
  if (has(index)) {
    if (known(index).numbers.size() > static_cast<Index>(longest_list)) {
      fail("its input {} lists more than {} numbers.", in_quotes(node.inputs[index]), longest_list);
    }
    return known(index).doubles();
  }
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? std::vector<double>() : found->second.numbers;
}

std::vector<Index> Call::integers_in(std::size_t index, std::string_view name) const {
  std::vector<Index> result;
  for (const double value : numbers_in(index, name)) result.push_back(whole_number(value));
  return result;
}

double Call::number_in(std::size_t index, std::string_view name, double usual) const {
  if (!has(index) && !node.attributes.contains(name)) return usual;
  const std::vector<double> values = numbers_in(index, name);
  if (values.size() > 1) fail("its {} has {} numbers, but must have one.", name, values.size());
  return values.empty() ? 0 : values[0];  // A writer may leave a 0 out.
}

std::size_t Call::choice(std::string_view name,
                         std::initializer_list<std::string_view> words) const {
  const std::string_view word = text(name, *words.begin());
  const auto* found = std::ranges::find(words, word);
  if (found == words.end()) fail("its {} is {}, which dubito lacks.", name, in_quotes(word));
  return found - words.begin();
}

const Graph& Call::graph(std::string_view name) const {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end() || !found->second.graph) fail("it lacks its {}.", name);
  return *found->second.graph;
}

Operand Call::give(std::vector<Operand> outputs) {
  if (outputs.empty()) fail("it gives nothing.");
  later_outputs.assign(outputs.begin() + 1, outputs.end());
  return outputs.front();
}

}  // namespace dubito::onnx
