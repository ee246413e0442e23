// scan, with a Python function as its step.

#include "dubito/scan.h"

#include "core/fail.h"
#include "python/bindings.h"

namespace dubito::python {
namespace {

/// One value, a tuple of several, or None for none. A list is an array, unless it holds a Value.
struct Bundle {
  std::vector<Value> values;
  bool is_single = false;

  Bundle(nb::handle given, std::string_view what) {
    if (given.is_none()) return;
    const bool is_list = nb::isinstance<nb::list>(given) && !operand_of(given);
    is_single = !nb::isinstance<nb::tuple>(given) && !is_list;
    for (const nb::handle part : is_single ? nb::make_tuple(given) : nb::tuple(given)) {
      const std::optional<Operand> operand = operand_of(part);
      if (!operand || nb::isinstance<nb::tuple>(part)) {
        const std::string message = fmt::format(
            "scan: {} must be a value, a number, an array or a tuple of those, but holds a {}.",
            what, nb::inst_name(part).c_str());
        throw nb::type_error(message.c_str());
      }
      values.push_back(operand->value);
    }
  }

  /// Other values in the same form.
  [[nodiscard]] nb::object like(const std::vector<Value>& others) const {
    if (others.empty()) return nb::none();
    return is_single ? nb::cast(others[0]) : nb::object(nb::tuple(nb::cast(others)));
  }
};

nb::tuple scan_function(const nb::callable& step, nb::handle initial, nb::handle sequence) {
  const Bundle state(initial, "the initial state");
  const Bundle sequences(sequence, "the sequence");
  std::optional<Bundle> outputs;
  const ScanStep on_values = [&](const std::vector<Value>& now, const std::vector<Value>& entries) {
    const nb::object given = step(state.like(now), sequences.like(entries));
    if (!nb::isinstance<nb::tuple>(given) || nb::len(given) != 2) {
      throw nb::type_error(
          "scan: the step must return a pair, the next state and an output. The output may be "
          "None.");
    }
    outputs.emplace(given[1], "the output");
    return Scanned{Bundle(given[0], "the next state").values, outputs->values};
  };
  Index steps = 0;
  const bool counts = !nb::hasattr(sequence, "__len__") && nb::hasattr(sequence, "__index__") &&
                      nb::try_cast(sequence, steps);
  const Scanned all = counts ? scan(on_values, state.values, steps)
                             : scan(on_values, state.values, sequences.values);
  return nb::make_tuple(state.like(all.state), outputs->like(all.outputs));
}

}  // namespace

void bind_scan(nb::module_ ops) {
  ops.def(
      "scan", scan_function, "step"_a, "initial"_a.none(), "sequence"_a,
      nb::sig("def scan(step: collections.abc.Callable[[typing.Any, typing.Any], "
              "tuple[typing.Any, typing.Any]], initial: typing.Any, sequence: typing.Any) -> "
              "tuple[typing.Any, typing.Any]"),
      "A loop in the graph. Returns the last state, and the outputs stacked over the steps.\n\n"
      "step(state, entry) returns the next state and an output. Its entry is one of the\n"
      "sequence's first axis; a whole number n stands for the sequence 0, ..., n - 1. The state,\n"
      "the sequence and the output may each be a tuple, and the state and the output None.\n\n"
      "step only builds the graph, so it is called a few times whatever the length. It may use\n"
      "any outer value, but may not declare a site: pass one that has an axis for the steps as\n"
      "a sequence.");
}

}  // namespace dubito::python
