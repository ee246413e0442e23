#include "core/fail.h"
#include "ops/internal.h"
#include "ops/loops/levels.h"

namespace dubito {
namespace {

class Unroller {
 public:
  std::vector<Value> unrolled(std::span<const Value> roots) && {
    copies_.rebuild(level_of(roots), [&](const Loop& loop) {
      if (loop.course().per_row) unroll(loop);
    });
    return copies_.of(roots);
  }

 private:
  void unroll(const Loop& loop) {
    constexpr Index most_nodes = 1'000'000;
    const Course course = loop.course();
    const Level step = step_of(loop);
    nodes_ += course.steps * std::ssize(step.order);
    if (nodes_ > most_nodes) {
      fail("a loop of {} steps unrolls to over {} nodes, which are too many to export.",
           course.steps, most_nodes);
    }
    const auto as_result = [&](const Value& value) {
      return expand(copies_.of(value), {.shape = value.shape(), .per_row = course.per_row});
    };
    std::vector<Value> state;
    for (std::size_t k = 0; k < loop.states(); ++k)
      state.push_back(as_result(source_of(loop.state(k))));
    const auto set_state = [&] {
      for (std::size_t k = 0; k < state.size(); ++k) copies_.set(loop.state(k), state[k]);
    };
    std::vector stacks(loop.results.size(), std::vector<Value>(course.steps, 0));
    for (Index i = 0; i < course.steps; ++i) {
      const Index t = course.backwards ? course.steps - 1 - i : i;
      copies_.set(loop.start(), static_cast<double>(t));
      set_state();
      for (const Value& value : step.order) {
        if (role_of(value) == LoopRole::entry)
          copies_.set(value, gather(copies_.of(source_of(value)), static_cast<double>(t)));
      }
      copies_.rebuild(step, [&](const Loop& inner) { unroll(inner); });
      for (std::size_t k = 0; k < stacks.size(); ++k)
        stacks[k][t] = as_result(source_of(loop.results[k]));
      for (std::size_t k = 0; k < state.size(); ++k) state[k] = as_result(loop.next(k));
    }
    set_state();
    for (std::size_t k = 0; k < stacks.size(); ++k) {
      const Value& result = loop.results[k];
      copies_.set(result, role_of(result) == LoopRole::last ? copies_.of(source_of(result))
                                                            : stack(stacks[k]));
    }
  }

  Replacements copies_;
  Index nodes_ = 0;
};

}  // namespace

std::vector<Value> unroll_row_loops(std::span<const Value> roots) {
  return Unroller().unrolled(roots);
}

}  // namespace dubito
