#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/loops/closed_loop.h"

namespace dubito {

/// One number of a step. `a` and `b` are earlier numbers, unless the kind says otherwise.
struct StepNumber {
  enum class Kind : std::uint8_t {
    zero,     ///< Number 0 alone.
    outer,    ///< Element `b` of input `a`.
    entry,    ///< Element `b` of the step's entry of input `a`, whose entries have `detail` each.
    counter,  ///< The step's number.
    state,    ///< Before the step.
    copy,
    unary,   ///< `detail` is the kernels::Unary.
    binary,  ///< `detail` is the kernels::Binary.
    call,    ///< The first result of the call whose place is `detail`. Its others follow.
    called,  ///< Another result of the call whose first is `a`.
  };
  Kind kind = Kind::zero;
  Index a = 0;
  Index b = 0;
  Index detail = 0;

  auto operator<=>(const StepNumber&) const = default;
};

using StepNumbers = std::vector<Index>;

/// A step as arithmetic on single numbers. Slices, stacks and broadcasts have vanished.
struct ScalarCode {
  /// A node that runs its own kernel.
  struct Call {
    Value value;
    std::vector<StepNumbers> operands;
  };

  std::vector<StepNumber> numbers;
  std::vector<Call> calls;
  std::vector<StepNumbers> states;
  std::vector<StepNumbers> nexts;    ///< No two are one number, and none is a state.
  std::vector<StepNumbers> sources;  ///< Of the results.

  [[nodiscard]] StepNumbers reads(Index number) const;
};

/// None if the step is per row, or its values are so large that kernels would be faster.
std::optional<ScalarCode> scalar_code(const ClosedStep& step);

}  // namespace dubito
