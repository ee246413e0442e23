// A step as a small program. Whatever outlives the step has a region of its own, which moves along
// a sequence or a stack, so that nodes read and write those where they lie.

#include <algorithm>
#include <memory>

#include "core/aligned.h"
#include "core/shape.h"
#include "graph/memory_plan.h"
#include "ops/loops/closed_loop.h"

namespace dubito {
namespace {

/// Where a region is at each step.
struct Cursor {
  std::optional<Index> input{};  ///< Of the closed node. With none it is in the output.
  Index offset = 0;
  Index stride = 0;
  std::optional<Index> turn{};  ///< If it alternates between two places, the first.
  Index region = 0;
};

struct StepMove {
  Location from;
  Location to;
  Index count;   ///< Of `from`.
  Index copies;  ///< Of each: the lanes, where a global value becomes per row.
  bool adds;

  template <class T>
  void run(T* const* regions) const {
    const T* source = regions[from.region] + from.offset;
    T* target = regions[to.region] + to.offset;
    if (adds) {
      for (Index i = 0; i < count; ++i) target[i] += source[i];
    } else if (copies == 1) {
      std::copy_n(source, count, target);
    } else {
      for (Index i = 0; i < count; ++i) std::fill_n(target + i * copies, copies, source[i]);
    }
  }
};

template <class T>
struct StepProgram {
  struct Action {
    std::function<void(const Frame<T>&)> run;
    std::vector<Location> inputs;
    Location output;
    Index cleared;  ///< A sum over the rows starts anew at each step, unless it is a total.
  };

  Course course;
  std::vector<Cursor> cursors;
  std::vector<Action> actions;
  std::vector<StepMove> first_moves;
  std::vector<StepMove> moves;                   ///< After each step.
  std::vector<std::pair<Index, Index>> cleared;  ///< Offsets and sizes in the output.
  Location counter;
  Index regions = 0;
  std::array<Index, region::first_variable> offsets{};  ///< In the scratch; `loaded` is the nodes'.

  void run(const Frame<T>& frame) const {
    T** places = reinterpret_cast<T**>(frame.scratch);
    std::uninitialized_default_construct_n(places, regions);
    for (std::size_t k = 0; k < offsets.size(); ++k) places[k] = frame.scratch + offsets[k];
    for (const auto& [offset, size] : cleared) std::fill_n(frame.out + offset, size, T{0});
    Frame<T> inner = frame;
    inner.regions = places;
    inner.scratch = places[region::loaded];
    for (Index i = 0; i < course.steps; ++i) {
      const Index t = course.backwards ? course.steps - 1 - i : i;
      for (const Cursor& cursor : cursors) {
        T* base = cursor.input ? const_cast<T*>(frame.in(*cursor.input)) : frame.out;
        places[cursor.region] =
            base + cursor.offset + cursor.stride * (cursor.turn ? (i + *cursor.turn) & 1 : t);
      }
      if (i == 0) {
        for (const StepMove& move : first_moves) move.run(places);
      }
      places[counter.region][counter.offset] = static_cast<T>(t);
      for (const Action& action : actions) {
        inner.inputs = action.inputs.data();
        inner.out = places[action.output.region] + action.output.offset;
        if (action.cleared > 0) std::fill_n(inner.out, action.cleared, T{0});
        action.run(inner);
      }
      for (const StepMove& move : moves) move.run(places);
    }
  }
};

template <class T>
class StepCompiler {
 public:
  StepCompiler(const ClosedStep& step, Index lanes) : step_(step), lowering_{.lanes = lanes} {}

  Code<T> compile() && {
    program_.course = step_.course;
    for (const Value& value : step_.outer) add(value, Cursor{.input = input_of(value)});
    for (std::size_t k = 0; k < step_.states.size(); ++k) add(step_.states[k], history(k, false));
    for (const Value& value : step_.order) add_node(value);
    lower_nodes();
    for (const Value& source : step_.sources) ++nodes_[position(source)].uses;
    for (std::size_t k = 0; k < step_.states.size(); ++k)
      keep(step_.nexts[k], history(k, true), step_.course.per_row, false);
    for (std::size_t k = 0; k < step_.sources.size(); ++k) keep_result(k);
    assemble();
    code_.trailer = step_.layout.trailer;
    code_.run = [program = std::move(program_)](const Frame<T>& frame) { program.run(frame); };
    return std::move(code_);
  }

 private:
  struct Planned {
    Value value;
    std::optional<Cursor> cursor;
    Code<T> code{};
    Index uses = 0;
    bool accumulates = false;
  };
  /// A value that must be moved to its place after each step.
  struct Kept {
    Index position;
    Cursor cursor;
    Index copies;
    bool adds;
  };

  [[nodiscard]] Index input_of(const Value& value) const {
    return step_.inputs.at(&Node::of(value));
  }
  [[nodiscard]] Index position(const Value& value) const { return positions_.at(&Node::of(value)); }
  [[nodiscard]] Index extent(const Value& value) const {
    return extent_of(type_of(value), lowering_);
  }
  [[nodiscard]] Index own_lanes() const { return step_.course.per_row ? lowering_.lanes : 1; }

  [[nodiscard]] Cursor history(std::size_t k, bool is_next) const {
    const auto [offset, whole] = step_.layout.states[k];
    Cursor cursor{.offset = offset * own_lanes(), .stride = extent(step_.states[k])};
    if (!whole) cursor.turn = is_next ? 1 : 0;
    if (whole && is_next != step_.course.backwards) cursor.offset += cursor.stride;
    return cursor;
  }

  /// To the planner, what the step is given is a constant.
  void add(const Value& value, const std::optional<Cursor>& cursor, bool is_given = true) {
    positions_.emplace(&Node::of(value), nodes_.size());
    nodes_.push_back({value, cursor});
    graph_.nodes.push_back({is_given ? Value(0) : value, Stage::rows, {}});
  }

  void add_node(const Value& value) {
    const LoopRole role = role_of(value);
    if (role == LoopRole::start) {
      add(value, std::nullopt);
      graph_.roots.push_back(position(value));
    } else if (role == LoopRole::entry) {
      add(value, Cursor{.input = input_of(source_of(value)), .stride = extent(value)});
    } else if (role == LoopRole::none) {
      add(value, std::nullopt, /*is_given=*/false);
      for (const Value& input : Node::of(value).inputs) {
        graph_.nodes.back().inputs.push_back(position(input));
        ++nodes_[position(input)].uses;
      }
    }
  }

  void lower_nodes() {
    std::vector lowerings(nodes_.size(), lowering_);
    for (const StagedNode& node : graph_.nodes) {
      if (Node::of(node.value).op->reads_trailer) lowerings[node.inputs[0]].trailer_wanted = true;
    }
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = Node::of(graph_.nodes[i].value);
      if (node.inputs.empty() || node.op->view != nullptr) continue;
      const Code<T>& code = nodes_[i].code = node.op->template lower<T>(node, lowerings[i]);
      code_.scratch = std::max(code_.scratch, code.scratch);
      code_.work += step_.course.steps * code.work;
      code_.weights = std::max(code_.weights, code.weights);
    }
  }

  void keep(const Value& value, const Cursor& cursor, bool per_row, bool adds) {
    Planned& node = nodes_[position(value)];
    const Index copies = per_row && !value.per_row() ? lowering_.lanes : 1;
    if (node.code.run && !node.cursor && node.code.trailer == 0 && copies == 1 &&
        (!adds || (Node::of(value).sums_rows() && node.uses == 1))) {
      node.cursor = cursor;
      node.accumulates = adds;
    } else {
      graph_.roots.push_back(position(value));
      kept_.push_back({position(value), cursor, copies, adds});
    }
  }

  void keep_result(std::size_t k) {
    const auto [offset, in_history, in_trailer] = step_.layout.results[k];
    if (in_history) return;
    const Value& source = step_.sources[k];
    const bool adds = step_.roles[k] == LoopRole::total;
    const Index first =
        in_trailer ? step_.layout.size * own_lanes() + offset : offset * own_lanes();
    const Index size = type_of(source).size() * (in_trailer ? 1 : own_lanes());
    if (adds) program_.cleared.emplace_back(first, size);
    keep(source, {.offset = first, .stride = adds ? 0 : size}, step_.course.per_row && !in_trailer,
         adds);
  }

  void assemble() {
    std::vector<Index> extents;
    extents.reserve(nodes_.size());
    for (const Planned& node : nodes_)
      extents.push_back(node.cursor ? 0 : extent(node.value) + node.code.trailer);
    const MemoryPlan plan = plan_memory(graph_, extents, lowering_.lanes);
    const auto point = [&](Cursor cursor) {  // The planner numbers those regions in this order.
      cursor.region = region::first_variable + std::ssize(program_.cursors);
      program_.cursors.push_back(cursor);
      return Location{cursor.region, 0};
    };
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      Planned& node = nodes_[i];
      if (node.cursor) point(*node.cursor);
      if (!node.code.run) continue;
      const bool clears = Node::of(node.value).sums_rows() && !node.accumulates;
      std::vector<Location> inputs;
      for (const Index input : graph_.nodes[i].inputs) inputs.push_back(plan.locations[input]);
      program_.actions.push_back({std::move(node.code.run), std::move(inputs), plan.locations[i],
                                  clears ? extent(node.value) : 0});
    }
    for (const auto& [from, cursor, copies, adds] : kept_) {
      program_.moves.push_back(
          {plan.locations[from], point(cursor), extent(nodes_[from].value), copies, adds});
    }
    for (const Value& state : step_.states) {
      const Value& initial = source_of(state);
      program_.first_moves.push_back({plan.locations[position(initial)],
                                      plan.locations[position(state)], extent(initial),
                                      extent(state) / extent(initial), false});
    }
    program_.counter = plan.locations[position(step_.order[0])];
    program_.regions = region::first_variable + std::ssize(program_.cursors);
    Index used = round_up(divide_up(program_.regions * sizeof(void*), sizeof(T)), cache_line);
    for (const Index k : {region::shared, region::tile, region::sums, region::loaded}) {
      program_.offsets[k] = used;
      used += round_up(k == region::loaded ? code_.scratch : plan.sizes[k], cache_line);
    }
    code_.scratch = used;
  }

  const ClosedStep& step_;
  Lowering lowering_;
  std::vector<Planned> nodes_;
  StagedGraph graph_;
  std::unordered_map<const Node*, Index> positions_;
  std::vector<Kept> kept_;
  StepProgram<T> program_;
  Code<T> code_;
};

}  // namespace

template <class T>
Code<T> kernel_steps(const ClosedStep& step, Index lanes) {
  return StepCompiler<T>(step, lanes).compile();
}

template Code<float> kernel_steps(const ClosedStep&, Index);
template Code<double> kernel_steps(const ClosedStep&, Index);

}  // namespace dubito
