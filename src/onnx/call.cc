#include "onnx/call.h"

#include "core/fail.h"
#include "core/text.h"

namespace dubito::onnx {
namespace {

constexpr std::size_t no_input = -1;

}  // namespace

Index rank_of(const Operand& operand) {
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) return std::ssize(known->shape());
  return std::ssize(std::get<Activation>(operand).shape()) + 1;
}

DataType data_type_of(const Operand& operand) {
  return std::visit([](const auto& tensor) { return tensor.type; }, operand);
}

Index Call::unsqueezed(Index axis) const {
  const auto* input = std::get_if<Activation>(&operand(0));
  return input != nullptr && input->is_squeezed && axis >= 0 ? axis + 1 : axis;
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

const Activation& Call::activation(std::size_t index) const {
  const auto* activation = std::get_if<Activation>(&operand(index));
  if (activation == nullptr) {
    fail("its input {} is a constant, but must depend on the data.", in_quotes(node.inputs[index]));
  }
  return *activation;
}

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

Index axis_among(Index rank, Index axis) {
  if (axis < -rank || axis >= rank) fail("it names axis {} of a tensor with {} axes.", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Index row_axis(Index rank, Index axis) {
  if (axis_among(rank, axis) == 0) {
    fail(
        "it acts along the batch axis, but rows must stay apart. If that is batch normalisation in "
        "training mode, call eval() before exporting.");
  }
  return axis_among(rank, axis) - 1;
}

}  // namespace dubito::onnx
