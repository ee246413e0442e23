#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/loops/scalar_code.h"

/// The interpreter of the numbers that must be computed one step at a time. Its time is that of the
/// longest chain through a step, so each result stays in a register for the next instruction.
namespace dubito {

/// The first are in the order of kernels::Binary. Each takes its first operand from the register,
/// unless it loads `a`.
enum class Opcode : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  greater,
  equal,
  where_positive,
  subtract_from,
  divide_into,
  negate,
  sqrt,
  exp,
  log,
  copy,
  other,
  load,
  load_add,
  load_subtract,
  load_multiply,
  load_divide,
  end
};

/// `out`, `a` and `b` are columns, except that an `other` has its number as `b`.
struct ScalarInstruction {
  Opcode opcode;
  std::int32_t out;
  std::int32_t a;
  std::int32_t b;
};

/// For `numbers`, each after those that it reads, and where it can be, straight after one.
std::vector<ScalarInstruction> stepwise_instructions(const ScalarCode& code,
                                                     const StepNumbers& numbers,
                                                     std::span<const Index> columns);

/// `other(number, step)` must compute what has no opcode.
template <class T, class Other>
void run_stepwise(std::span<const ScalarInstruction> instructions, T* memory, Index steps,
                  const Other& other) {
  T x = 0;
  T* at = memory;
  for (const ScalarInstruction* next = instructions.data();;) {
    const auto [opcode, out, a, b] = *next++;
    // clang-format off
    switch (opcode) {
      case Opcode::load_add: x = at[a]; [[fallthrough]];
      case Opcode::add: x += at[b]; break;
      case Opcode::load_subtract: x = at[a]; [[fallthrough]];
      case Opcode::subtract: x -= at[b]; break;
      case Opcode::load_multiply: x = at[a]; [[fallthrough]];
      case Opcode::multiply: x *= at[b]; break;
      case Opcode::load_divide: x = at[a]; [[fallthrough]];
      case Opcode::divide: x /= at[b]; break;
      case Opcode::maximum: x = x > at[b] || std::isnan(x) ? x : at[b]; break;
      case Opcode::greater: x = x > at[b] ? 1 : 0; break;
      case Opcode::equal: x = x == at[b] ? 1 : 0; break;
      case Opcode::where_positive: x = at[b] <= 0 ? 0 : x; break;
      case Opcode::subtract_from: x = at[b] - x; break;
      case Opcode::divide_into: x = at[b] / x; break;
      case Opcode::negate: x = -x; break;
      case Opcode::sqrt: x = std::sqrt(x); break;
      case Opcode::exp: x = std::exp(x); break;
      case Opcode::log: x = std::log(x); break;
      case Opcode::copy: break;
      case Opcode::other: other(b, at - memory); x = at[out]; break;
      case Opcode::load: x = at[a]; continue;
      case Opcode::end:
        if (++at == memory + steps) return;
        next = instructions.data();
        continue;
      default: __builtin_unreachable();
    }
    // clang-format on
    at[out] = x;
  }
}

}  // namespace dubito
