// Branches, loops and lists of tensors, all of which must be fixed once the shapes are.

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/selections.h"

namespace dubito::onnx {
namespace {

using Operands = std::vector<Operand>;

ConstantTensor scalar(double number, DataType type) {
  return {Tensor({}, std::vector{number}), type};
}

bool holds(const Operand& condition) {
  const auto* known = std::get_if<ConstantTensor>(&condition);
  if (known == nullptr || known->numbers.size() != 1)
    fail("its condition depends on the data, but must be fixed at export.");
  if (known->with_more_rows) fail("it branches on the number of rows, but rows must stay apart.");
  return known->numbers[0] != 0;
}

Operand branch(Call& call) {
  return call.give(
      call.context.run(call.graph(holds(call.operand(0)) ? "then_branch" : "else_branch"), {}));
}

Operand stacked(Operands parts, Index axis, Budget& budget) {
  for (Operand& part : parts) part = unsqueezed(part, axis);
  return folded(joined(std::move(parts), axis, budget), budget);
}

/// What a body's steps give: the first `carried` go on to the next, and the rest are kept.
struct LoopState {
  Operands carried;
  std::vector<Operands> kept{};

  void take(std::span<const Operand> outputs) {
    if (outputs.size() < carried.size()) fail("its body gives too few outputs.");
    kept.resize(outputs.size() - carried.size());
    std::copy_n(outputs.begin(), carried.size(), carried.begin());
    for (std::size_t k = 0; k < kept.size(); ++k) kept[k].push_back(outputs[carried.size() + k]);
  }
};

Operand loop(Call& call) {
  const double trips = call.number_in(0, "trip count", HUGE_VAL);
  LoopState state;
  for (std::size_t i = 2; i < call.inputs.size(); ++i) state.carried.push_back(call.operand(i));
  Operand goes_on = call.has(1) ? call.operand(1) : scalar(1, DataType::truth);
  for (Index trip = 0; static_cast<double>(trip) < trips && (!call.has(1) || holds(goes_on));
       ++trip) {
    Operands inputs{scalar(static_cast<double>(trip), DataType::int64), goes_on};
    inputs.insert(inputs.end(), state.carried.begin(), state.carried.end());
    const Operands outputs = call.context.run(call.graph("body"), inputs);
    if (outputs.empty()) fail("its body gives no condition.");
    goes_on = outputs[0];
    state.take(std::span(outputs).subspan(1));
  }
  for (const Operands& steps : state.kept)
    state.carried.push_back(stacked(steps, 0, call.context.budget));
  return call.give(state.carried);
}

Operand scan(Call& call) {
  Budget& budget = call.context.budget;
  const Operands all = call.operands();
  const Index scanned = call.integer("num_scan_inputs", 0);
  if (call.context.opset < 9 || scanned < 1 || scanned > std::ssize(all))
    fail("it needs opset 9, and inputs to scan.");
  const auto listed = [&](const char* name, std::size_t k) {
    const std::vector<Index> list = call.integers(name);
    return k < list.size() ? list[k] : 0;
  };
  LoopState state{{all.begin(), all.end() - scanned}};
  const std::span sequences = std::span(all).last(scanned);
  const Index steps =
      whole_shape(sequences[0])[axis_among(rank_of(sequences[0]), listed("scan_input_axes", 0))];
  for (Index step = 0; step < steps; ++step) {
    Operands inputs = state.carried;
    for (std::size_t k = 0; k < sequences.size(); ++k) {
      const Index axis = listed("scan_input_axes", k);
      const Index entry = listed("scan_input_directions", k) != 0 ? steps - 1 - step : step;
      inputs.push_back(squeezed(stretch_of(sequences[k], axis, entry, 1, budget), axis));
    }
    state.take(call.context.run(call.graph("body"), inputs));
  }
  for (std::size_t k = 0; k < state.kept.size(); ++k) {
    if (listed("scan_output_directions", k) != 0) std::ranges::reverse(state.kept[k]);
    state.carried.push_back(stacked(state.kept[k], listed("scan_output_axes", k), budget));
  }
  return call.give(state.carried);
}

Operand as_sequence(const Call& call, Operands parts) {
  call.context.budget.spend(64 * std::ssize(parts));
  for (Operand& part : parts) {
    if (auto* activation = std::get_if<Activation>(&part)) activation->layer.reset();
  }
  call.context.sequences.push_back(std::move(parts));
  return scalar(static_cast<double>(call.context.sequences.size() - 1), DataType::int64);
}

Operands sequence_of(const Call& call) {
  const Index number = whole_number(call.number_in(0, "sequence", 0));
  if (number < 0 || number >= std::ssize(call.context.sequences)) fail("its input is no sequence.");
  return call.context.sequences[number];
}

/// Of the entry that the input names, which may be one of `spare` beyond the last.
Index position_in(const Call& call, const Operands& parts, std::size_t input, Index spare) {
  const Index count = std::ssize(parts);
  const Index given = call.has(input) ? whole_number(call.number_in(input, "position", 0)) : count;
  if (given < -count || given >= count + spare) fail("it takes entry {} of {}.", given, count);
  return given < 0 ? given + count : given;
}

Operand insert_entry(Call& call) {
  Operands parts = sequence_of(call);
  parts.insert(parts.begin() + position_in(call, parts, 2, 1), call.operand(1));
  return as_sequence(call, std::move(parts));
}

Operand entry_at(Call& call) {
  const Operands parts = sequence_of(call);
  return parts[position_in(call, parts, 1, 0)];
}

Operand split_to_sequence(Call& call) {
  const Index axis = axis_among(rank_of(call.operand(0)), call.integer("axis", 0));
  const Index length = whole_shape(call.operand(0))[axis];
  const std::vector<Index> sizes = call.has(1) ? call.integers_in(1, "") : Shape{1};
  const bool is_listed = call.has(1) && rank_of(call.operand(1)) > 0;
  Operands parts;
  for (Index first = 0; is_listed ? parts.size() < sizes.size() : first < length;) {
    const Index size = is_listed ? sizes[parts.size()] : std::min(sizes[0], length - first);
    if (size < (is_listed ? 0 : 1)) fail("it cannot split an axis into {}.", to_string(sizes));
    call.context.budget.spend(64);
    const Operand part = stretch_of(call.operand(0), axis, first, size, call.context.budget);
    parts.push_back(!call.has(1) && call.integer("keepdims", 1) == 0 ? squeezed(part, axis) : part);
    first += size;
  }
  return as_sequence(call, std::move(parts));
}

Operand join_sequence(Call& call) {
  return (call.integer("new_axis", 0) != 0 ? stacked : joined)(
      sequence_of(call), call.integer("axis", 0), call.context.budget);
}

}  // namespace

std::vector<OpSpec> control_ops() {
  return {{"ConcatFromSequence", "axis new_axis", join_sequence},
          {"If", "else_branch then_branch", branch},
          {"Loop", "body", loop},
          {"Scan",
           "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
           "scan_output_directions",
           scan},
          {"SequenceAt", "", entry_at},
          {"SequenceConstruct", "", [](Call& call) { return as_sequence(call, call.operands()); }},
          {"SequenceEmpty", "dtype", [](Call& call) { return as_sequence(call, {}); }},
          {"SequenceInsert", "", insert_entry},
          {"SequenceLength", "",
           [](Call& call) -> Operand {
             return scalar(static_cast<double>(sequence_of(call).size()), DataType::int64);
           }},
          {"SplitToSequence", "axis keepdims", split_to_sequence}};
}

}  // namespace dubito::onnx
