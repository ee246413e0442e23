#include "ops/loops/stepwise.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "kernels/table.h"

namespace dubito {
namespace {

Opcode opcode_of(const StepNumber& number) {
  using kernels::Binary;
  using kernels::Unary;
  if (number.kind == StepNumber::Kind::copy) return Opcode::copy;
  if (number.kind == StepNumber::Kind::binary &&
      static_cast<Binary>(number.detail) <= Binary::where_positive) {
    return static_cast<Opcode>(number.detail);
  }
  if (number.kind == StepNumber::Kind::unary) {
    const auto function = static_cast<Unary>(number.detail);
    if (function == Unary::negate) return Opcode::negate;
    if (function == Unary::sqrt) return Opcode::sqrt;
    if (function == Unary::exp) return Opcode::exp;
    if (function == Unary::log) return Opcode::log;
  }
  return Opcode::other;
}

/// That which gives the same from the operands the other way round.
std::optional<Opcode> mirror_of(Opcode opcode) {
  if (opcode == Opcode::subtract) return Opcode::subtract_from;
  if (opcode == Opcode::divide) return Opcode::divide_into;
  return opcode <= Opcode::maximum ? std::optional(opcode) : std::nullopt;
}

StepNumbers in_chains(const ScalarCode& code, const StepNumbers& numbers) {
  std::map<Index, Index> waiting;
  std::map<Index, StepNumbers> users;
  std::set<Index> ready;
  for (const Index n : numbers) {
    Index& count = waiting[n];
    for (const Index m : code.reads(n)) {
      if (!waiting.contains(m)) continue;
      users[m].push_back(n);
      ++count;
    }
    if (count == 0) ready.insert(n);
  }
  StepNumbers order;
  for (std::optional<Index> follower; !ready.empty();) {
    const Index n = order.emplace_back(std::exchange(follower, {}).value_or(*ready.begin()));
    ready.erase(n);
    for (const Index user : users[n]) {
      if (--waiting[user] > 0) continue;
      ready.insert(user);
      follower = follower.value_or(user);
    }
  }
  return order;
}

}  // namespace

std::vector<ScalarInstruction> stepwise_instructions(const ScalarCode& code,
                                                     const StepNumbers& numbers,
                                                     std::span<const Index> columns) {
  const auto column = [&](Index n) { return static_cast<std::int32_t>(columns[n]); };
  std::vector<ScalarInstruction> instructions;
  std::optional<Index> held;
  for (const Index n : in_chains(code, numbers)) {
    auto [kind, a, b, detail] = code.numbers[n];
    if (kind == StepNumber::Kind::called) continue;
    Opcode opcode = opcode_of(code.numbers[n]);
    if (const auto mirror = mirror_of(opcode); mirror && held == b) {
      opcode = *mirror;
      std::swap(a, b);
    }
    if (held != a && opcode <= Opcode::divide) {
      opcode = static_cast<Opcode>(static_cast<int>(opcode) + static_cast<int>(Opcode::load_add));
    } else if (held != a && opcode != Opcode::other) {
      instructions.push_back({Opcode::load, 0, column(a), 0});
    }
    instructions.push_back({opcode, column(n), column(a),
                            opcode == Opcode::other ? static_cast<std::int32_t>(n) : column(b)});
    held = n;
  }
  instructions.push_back({Opcode::end, 0, 0, 0});
  return instructions;
}

}  // namespace dubito
