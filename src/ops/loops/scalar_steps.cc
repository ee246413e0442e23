// Runs scalar code a block of steps at a time. Each number has a column, with a place for each step
// of the block, and a state is the column of its next value, seen one place earlier.
//
// Only the numbers that lie between a state and a next value are computed step by step. Those that
// need no state are computed first, and the others afterwards, a whole column in one vector kernel.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/aligned.h"
#include "core/shape.h"
#include "kernels/table.h"
#include "ops/loops/scalar_code.h"

namespace dubito {
namespace {

/// The first few are inline, and the others go through a kernel even for one number.
enum class Opcode : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  where_positive,
  negate,
  sqrt,
  exp,
  log,
  copy,
  other
};

Opcode opcode_of(const StepNumber& number) {
  using kernels::Binary;
  using kernels::Unary;
  if (number.kind == StepNumber::Kind::copy) return Opcode::copy;
  if (number.kind == StepNumber::Kind::binary) {
    const auto function = static_cast<Binary>(number.detail);
    if (function == Binary::where_positive) return Opcode::where_positive;
    if (function <= Binary::divide) return static_cast<Opcode>(number.detail);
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

template <class T>
class ColumnProgram {
 public:
  ColumnProgram(const ClosedStep& step, const ScalarCode& code) : course_(step.course) {
    const std::vector<Phase> phases = phases_of(code);
    lay_out(code, phases);
    for (Index n = 0; n < std::ssize(code.numbers); ++n) {
      if (phases[n] != Phase::never) add_number(code, n, phases[n]);
    }
    for (std::size_t k = 0; k < code.states.size(); ++k) {
      const Index input = step.inputs.at(&Node::of(source_of(step.states[k])));
      for (Index i = 0; const Index state : code.states[k])
        states_.push_back({columns_[state], input, i++, 0});
    }
    for (std::size_t k = 0; k < code.sources.size(); ++k) {
      const LoopRole role = step.roles[k];
      auto& list = role == LoopRole::last ? lasts_ : role == LoopRole::total ? totals_ : stacks_;
      for (Index i = step.layout.results[k].offset; const Index source : code.sources[k])
        list.push_back({columns_[source], 0, i++, std::ssize(code.sources[k])});
    }
  }

  [[nodiscard]] Code<T> code() const {
    return {.run = [program = *this](const Frame<T>& frame) { program.run(frame); },
            .scratch = staging_ + staging_size_};
  }

  void run(const Frame<T>& frame) const {
    T* const memory = frame.scratch;
    std::fill_n(memory + columns_[0], block_, T{0});
    for (const Port& port : outer_)
      std::fill_n(memory + port.column, block_, frame.in(port.input)[port.element]);
    for (const Port& port : states_) memory[port.column] = frame.in(port.input)[port.element];
    for (const Port& port : totals_) frame.out[port.element] = 0;

    const Index way = course_.backwards ? -1 : 1;
    for (Index done = 0; done < course_.steps; done += block_) {
      const Index count = std::min(block_, course_.steps - done);
      const Index t = course_.backwards ? course_.steps - 1 - done : done;
      for (Index j = 0; counter_ && j < count; ++j)
        memory[*counter_ + j] = static_cast<T>(t + way * j);
      for (const auto [column, input, element, size] : entries_) {
        const T* from = frame.in(input) + t * size + element;
        for (Index j = 0; j < count; ++j) memory[column + j] = from[way * size * j];
      }
      for (const Action& action : before_) on_columns(action, memory, 0, count, frame);
      step_by_step(memory, count, frame);
      for (const Action& action : after_) on_columns(action, memory, 0, count, frame);
      for (const auto [column, input, element, size] : stacks_) {
        T* to = frame.out + t * size + element;
        for (Index j = 0; j < count; ++j) to[way * size * j] = memory[column + j];
      }
      for (const Port& port : totals_)
        frame.out[port.element] += static_cast<T>(table_->sum(memory + port.column, count));
      for (const Port& port : states_) memory[port.column] = memory[port.column + count];
    }
    for (const Port& port : lasts_) frame.out[port.element] = memory[port.column];
  }

 private:
  using Kind = StepNumber::Kind;
  enum class Phase : std::uint8_t { never, before, stepwise, after };

  /// Its operands are columns.
  struct Action {
    Opcode opcode;
    Kind kind;
    std::int32_t detail;
    std::int32_t out;
    std::int32_t a;
    std::int32_t b;
  };
  /// Joins a column to an element of an input or of the output, or of each entry of that `size`.
  struct Port {
    Index column;
    Index input;
    Index element;
    Index size;
  };
  /// Its operands and its result are packed in the staging memory.
  struct Call {
    std::function<void(const Frame<T>&)> run;
    std::vector<Location> inputs;
    std::vector<Index> operands;
    std::vector<Index> results;
    Index scratch;
  };

  static std::vector<Phase> phases_of(const ScalarCode& code) {
    const Index count = std::ssize(code.numbers);
    std::vector<Phase> phases(count, Phase::never);
    const auto need = [&](const StepNumbers& numbers, Phase phase) {
      for (const Index n : numbers) {
        if (phases[n] != Phase::stepwise) phases[n] = phase;
      }
    };
    for (const StepNumbers& numbers : code.sources) need(numbers, Phase::after);
    for (const StepNumbers& numbers : code.nexts) need(numbers, Phase::stepwise);
    for (Index n = count - 1; n >= 0; --n) {
      if (phases[n] != Phase::never) need(code.reads(n), phases[n]);
    }
    std::vector<bool> stateful(count);
    for (Index n = 0; n < count; ++n) {
      stateful[n] =
          code.numbers[n].kind == Kind::state ||
          std::ranges::any_of(code.reads(n), [&](Index m) -> bool { return stateful[m]; });
      if (!stateful[n] && phases[n] != Phase::never) phases[n] = Phase::before;
    }
    return phases;
  }

  /// Numbers that nothing needs share the first column.
  void lay_out(const ScalarCode& code, const std::vector<Phase>& phases) {
    constexpr Index line = 8;
    constexpr Index cached = 16'384;
    const auto needed = std::ssize(phases) - std::ranges::count(phases, Phase::never);
    block_ = std::clamp(round_up(cached / (needed + 1), line), line, 16 * line);
    block_ = divide_up(course_.steps, divide_up(course_.steps, block_));
    const Index pitch = (round_up(block_, line) + line) | line;  // Odd lines spread over the cache.
    Index used = line + pitch;
    for (Index n = 0; n < std::ssize(phases); ++n) {
      const bool has_own =
          n == 0 || (phases[n] != Phase::never && code.numbers[n].kind != Kind::state);
      columns_.push_back(has_own ? std::exchange(used, used + pitch) : line);
    }
    for (std::size_t k = 0; k < code.states.size(); ++k) {
      for (std::size_t i = 0; i < code.states[k].size(); ++i)
        columns_[code.states[k][i]] = columns_[code.nexts[k][i]] - 1;
    }
    staging_ = round_up(used, cache_line);
  }

  void add_number(const ScalarCode& code, Index n, Phase phase) {
    const StepNumber& number = code.numbers[n];
    const auto [kind, a, b, detail] = number;
    if (kind == Kind::outer) outer_.push_back({columns_[n], a, b, 0});
    if (kind == Kind::entry) entries_.push_back({columns_[n], a, b, detail});
    if (kind == Kind::counter) counter_ = columns_[n];
    if (kind <= Kind::state || kind == Kind::called) return;
    const auto narrow = [](Index index) { return static_cast<std::int32_t>(index); };
    auto& list = phase == Phase::before ? before_ : phase == Phase::after ? after_ : stepwise_;
    list.push_back({opcode_of(number), kind,
                    narrow(kind == Kind::call ? std::ssize(calls_) : detail), narrow(columns_[n]),
                    narrow(columns_[a]), narrow(columns_[b])});
    if (kind == Kind::call) add_call(code.calls[detail], n);
  }

  void add_call(const ScalarCode::Call& made, Index first) {
    const Node& node = Node::of(made.value);
    Code<T> code = node.op->template lower<T>(node, {.lanes = 1});
    Call call{std::move(code.run), {}, {}, {}, 0};
    for (const StepNumbers& operand : made.operands) {
      call.inputs.push_back({0, std::ssize(call.operands)});
      for (const Index n : operand) call.operands.push_back(columns_[n]);
    }
    for (Index i = 0; i < node.type.size(); ++i) call.results.push_back(columns_[first + i]);
    call.scratch =
        round_up(std::ssize(call.operands) + node.type.size() + code.trailer, cache_line);
    staging_size_ = std::max(staging_size_, call.scratch + code.scratch);
    calls_.push_back(std::move(call));
  }

  void on_columns(const Action& action, T* memory, Index first, Index count,
                  const Frame<T>& frame) const {
    T* const at = memory + first;
    if (action.kind == Kind::binary) {
      table_->binary[action.detail]({at + action.a, 0, 1}, {at + action.b, 0, 1}, at + action.out,
                                    1, count);
    } else if (action.kind == Kind::unary) {
      table_->unary[action.detail](at + action.a, at + action.out, count);
    } else if (action.kind == Kind::copy) {
      std::copy_n(at + action.a, count, at + action.out);
    } else {
      const Call& call = calls_[action.detail];
      T* const staging = memory + staging_;
      const Frame<T> inner{.regions = &staging,
                           .inputs = call.inputs.data(),
                           .out = staging + call.operands.size(),
                           .scratch = staging + call.scratch,
                           .key = frame.key};
      for (Index j = 0; j < count; ++j) {
        for (T* to = staging; const Index column : call.operands) *to++ = at[column + j];
        call.run(inner);
        for (const T* from = inner.out; const Index column : call.results) at[column + j] = *from++;
      }
    }
  }

  void step_by_step(T* memory, Index count, const Frame<T>& frame) const {
    const std::span<const Action> actions = stepwise_;
    for (Index j = 0; j < count; ++j) {
      T* const at = memory + j;
      for (const Action& action : actions) {
        const T a = at[action.a];
        const T b = at[action.b];
        T& out = at[action.out];
        // clang-format off
        switch (action.opcode) {
          case Opcode::add: out = a + b; break;
          case Opcode::subtract: out = a - b; break;
          case Opcode::multiply: out = a * b; break;
          case Opcode::divide: out = a / b; break;
          case Opcode::where_positive: out = b <= 0 ? 0 : a; break;
          case Opcode::negate: out = -a; break;
          case Opcode::sqrt: out = std::sqrt(a); break;
          case Opcode::exp: out = std::exp(a); break;
          case Opcode::log: out = std::log(a); break;
          case Opcode::copy: out = a; break;
          case Opcode::other: on_columns(action, memory, j, 1, frame);
        }
        // clang-format on
      }
    }
  }

  const kernels::Table<T>* table_ = &kernels::table<T>();
  Course course_;
  Index block_ = 0;
  std::vector<Index> columns_;  ///< Each number's, in the scratch.
  Index staging_ = 0;
  Index staging_size_ = 0;
  std::optional<Index> counter_;
  std::vector<Port> outer_, entries_, states_, stacks_, totals_, lasts_;
  std::vector<Action> before_, stepwise_, after_;
  std::vector<Call> calls_;
};

}  // namespace

template <class T>
std::optional<Code<T>> scalar_steps(const ClosedStep& step) {
  const std::optional<ScalarCode> code = scalar_code(step);
  if (!code) return std::nullopt;
  return ColumnProgram<T>(step, *code).code();
}

template std::optional<Code<float>> scalar_steps(const ClosedStep&);
template std::optional<Code<double>> scalar_steps(const ClosedStep&);

}  // namespace dubito
