#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/loops/closed_loop.h"

namespace dubito {

/// One number of a step. `a` and `b` are earlier numbers, unless the kind says otherwise.
struct StepNumber {
  enum class Kind : std::uint8_t {
    zero,  ///< Number 0 alone.
    one,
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
  std::vector<StepNumbers> nexts;    ///< Each is computed, and is the next value of one state.
  std::vector<StepNumbers> sources;  ///< Of the results.

  /// If the step is affine: for each number of the state, the factor of each in its next value, and
  /// then the rest.
  std::vector<StepNumbers> affine_rows;

  Index append(const StepNumber& number) {
    numbers.push_back(number);
    return std::ssize(numbers) - 1;
  }
  [[nodiscard]] StepNumbers reads(Index number) const;
};

inline constexpr std::size_t most_affine_states = 4;

void find_affine_rows(ScalarCode& code);

/// None if the step is per row, or its values are so large that kernels would be faster.
std::optional<ScalarCode> scalar_code(const ClosedStep& step);

}  // namespace dubito
