#include "onnx/squeezed.h"

#include <algorithm>
#include <set>

#include "core/fail.h"

namespace dubito::onnx {
namespace {

bool is_squeezed(const std::optional<Operand>& input) {
  const auto* activation = input ? std::get_if<Activation>(&*input) : nullptr;
  return activation != nullptr && activation->is_squeezed;
}

bool broadcasts(std::string_view op) {
  static const std::vector<OpSpec> ops = elementwise_ops();
  return std::ranges::count(ops, op, &OpSpec::name) > 0;
}

}  // namespace

void require_countable_axes(const Call& call) {
  static const std::set<std::string_view> aware{
      "Cast",       "CastLike",  "Dropout", "Identity", "LogSoftmax", "MatMul",  "ReduceMax",
      "ReduceMean", "ReduceSum", "Reshape", "Shape",    "Softmax",    "Squeeze", "Unsqueeze"};
  const std::string& op = call.node.op;
  if (std::ranges::none_of(call.inputs, is_squeezed) || aware.contains(op) || broadcasts(op))
    return;
  fail(
      "a Squeeze has dropped its input's batch axis, but rows must stay apart. Name the axes to "
      "squeeze, or use flatten(1).");
}

bool gives_squeezed(const Call& call) {
  const std::string& op = call.node.op;
  if (op == "Squeeze" && call.context.batch == 1 && call.integers_in(1, "axes").empty())
    return true;
  if (broadcasts(op)) {
    // Broadcasting brings the axis back if any input has as many.
    const auto squeezed = std::ranges::find_if(call.inputs, is_squeezed);
    return squeezed != call.inputs.end() &&
           std::ranges::all_of(call.inputs, [&](const auto& input) {
             return !input || is_squeezed(input) || rank_of(*input) < rank_of(**squeezed);
           });
  }
  // A Reshape must give a first axis of 1, and an Unsqueeze may.
  if (op == "Unsqueeze" && std::ranges::count(call.integers_in(1, "axes"), 0) > 0) return false;
  return op != "Reshape" && is_squeezed(call.inputs[0]);
}

}  // namespace dubito::onnx
