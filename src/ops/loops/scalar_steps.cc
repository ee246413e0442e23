// Runs scalar code a block of steps at a time. Each number has a column, with a place for each step
// of the block, and a state is the column of its next value, seen one place earlier.
//
// Only the numbers that lie between a state and a next value are computed step by step. Those that
// need no state are computed first, and the others afterwards, a whole column in one vector kernel.
// An affine step leaves only its product to do step by step, which is done in registers.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/aligned.h"
#include "core/shape.h"
#include "kernels/table.h"
#include "ops/loops/stepwise.h"

namespace dubito {
namespace {

template <class T>
void copy_strided(const T* from, Index from_stride, T* to, Index to_stride, Index count) {
  if (from_stride == 1 && to_stride == 1) {
    std::copy_n(from, count, to);
    return;
  }
#pragma GCC unroll 4
  for (Index j = 0; j < count; ++j) to[j * to_stride] = from[j * from_stride];
}

template <class T>
class ColumnProgram {
 public:
  ColumnProgram(const ClosedStep& step, const ScalarCode& code)
      : course_(step.course), actions_(code.numbers.size()) {
    const std::vector<Phase> phases = phases_of(code);
    lay_out(code, phases);
    StepNumbers stepwise;
    for (Index n = 0; n < std::ssize(code.numbers); ++n) {
      if (phases[n] != Phase::never) add_number(code, n, phases[n]);
      if (phases[n] == Phase::stepwise && code.numbers[n].kind != Kind::state)
        stepwise.push_back(n);
    }
    instructions_ = stepwise_instructions(code, stepwise, columns_);
    for (std::size_t k = 0; k < code.states.size(); ++k) {
      const Index input = step.inputs.at(&Node::of(source_of(step.states[k])));
      for (Index i = 0; const Index state : code.states[k])
        states_.push_back({columns_[state], input, i++, 0});
    }
    if (!code.affine_rows.empty()) plan_affine(code, phases);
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
    if (one_) std::fill_n(memory + *one_, block_, T{1});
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
        copy_strided(from, way * size, memory + column, 1, count);
      }
      const auto run_all = [&](const std::vector<Action>& actions) {
        for (const Action& action : actions) on_columns(action, memory, 0, count, frame);
      };
      run_all(before_);
      if (factors_.empty()) {
        step_by_step(memory, count, frame);
      } else if (affine_steps<most_affine_states>(memory, count)) {
        run_all(redone_);
      } else {  // An infinite state spoils the product, even by a factor of 0.
        run_all(before_);
        step_by_step(memory, count, frame);
      }
      run_all(after_);
      for (const auto [column, input, element, size] : stacks_) {
        T* to = frame.out + t * size + element;
        copy_strided(memory + column, 1, to, way * size, count);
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
    Kind kind;
    Index detail;
    Index out;
    Index a;
    Index b;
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
    for (const StepNumbers& numbers : code.affine_rows) need(numbers, Phase::after);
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
    if (kind == Kind::one) one_ = columns_[n];
    if (kind == Kind::counter) counter_ = columns_[n];
    if (kind <= Kind::state || kind == Kind::called) return;
    const Action action{kind, kind == Kind::call ? std::ssize(calls_) : detail, columns_[n],
                        columns_[a], columns_[b]};
    actions_[n] = action;
    if (phase != Phase::stepwise) (phase == Phase::before ? before_ : after_).push_back(action);
    if (kind == Kind::call) add_call(code.calls[detail], n);
  }

  void plan_affine(const ScalarCode& code, const std::vector<Phase>& phases) {
    for (const StepNumbers& row : code.affine_rows) {
      for (const Index n : row) factors_.push_back(columns_[n]);
    }
    std::vector<bool> wanted(code.numbers.size());
    std::vector<bool> given(code.numbers.size());
    for (const StepNumbers& numbers : code.sources) {
      for (const Index n : numbers) wanted[n] = true;
    }
    for (const StepNumbers& numbers : code.nexts) {
      for (const Index n : numbers) given[n] = true;
    }
    for (Index n = std::ssize(wanted) - 1; n >= 0; --n) {
      if (!wanted[n] || given[n]) continue;
      if (phases[n] == Phase::stepwise && code.numbers[n].kind != Kind::state)
        redone_.push_back(actions_[n]);
      for (const Index m : code.reads(n)) wanted[m] = true;
    }
    std::ranges::reverse(redone_);
  }

  /// Returns whether the state stayed finite.
  template <std::size_t size>
  bool affine_steps(T* memory, Index count) const {
    if constexpr (size > 1) {
      if (states_.size() < size) return affine_steps<size - 1>(memory, count);
    }
    std::array<T, size> state;
    std::array<T*, size> nexts;
    std::array<const T*, size*(size + 1)> factors;
    for (std::size_t k = 0; k < size; ++k) {
      state[k] = memory[states_[k].column];
      nexts[k] = memory + states_[k].column + 1;
    }
    for (std::size_t k = 0; k < factors.size(); ++k) factors[k] = memory + factors_[k];
    for (Index j = 0; j < count; ++j) {
      std::array<T, size> next;
      for (std::size_t k = 0; k < size; ++k) {
        next[k] = factors[k * (size + 1) + size][j];
        for (std::size_t m = 0; m < size; ++m) next[k] += factors[k * (size + 1) + m][j] * state[m];
      }
      for (std::size_t k = 0; k < size; ++k) nexts[k][j] = state[k] = next[k];
    }
    return std::ranges::all_of(state, [](T x) { return std::isfinite(x); });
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
    run_stepwise(instructions_, memory, count,
                 [&](Index n, Index j) { on_columns(actions_[n], memory, j, 1, frame); });
  }

  const kernels::Table<T>* table_ = &kernels::table<T>();
  Course course_;
  Index block_ = 0;
  std::vector<Index> columns_;  ///< Each number's, in the scratch.
  Index staging_ = 0;
  Index staging_size_ = 0;
  std::optional<Index> one_, counter_;
  std::vector<Port> outer_, entries_, states_, stacks_, totals_, lasts_;
  std::vector<Action> before_, after_;
  std::vector<ScalarInstruction> instructions_;
  std::vector<Action> actions_;  ///< For each number.
  std::vector<Call> calls_;
  std::vector<Index> factors_;  ///< The columns of an affine step's rows.
  std::vector<Action> redone_;  ///< The stepwise ones that its results need.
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
