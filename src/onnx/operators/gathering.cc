// Ops that look entries up by index, or put them there. An embedding is one.

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/layers.h"
#include "onnx/operators/selections.h"
#include "onnx/typing.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

constexpr Index nowhere = -1;

Index entry_among(double number, Index length) {
  const Index entry = whole_number(number);
  if (entry < -length || entry >= length) fail("it takes entry {} of {}.", entry, length);
  return entry < 0 ? entry + length : entry;
}

Index size_from(const Shape& shape, Index axis) {
  return element_count(std::span(shape).subspan(axis));
}

/// The elements at those positions of the whole tensor, as `shape`. Each row must take the same
/// ones of its own, unless the position is `nowhere` in every row.
Operand rearranged(const Operand& operand, const Shape& shape, std::vector<Index> positions) {
  if (const auto* known = std::get_if<ConstantTensor>(&operand)) {
    std::ranges::replace(positions, nowhere, 0);
    return picked(*known, shape, positions);
  }
  const auto& x = std::get<Activation>(operand);
  const Batch batch = x.batch().value_or(Batch());
  const Index inner = x.batch() ? batch.inner * size_from(x.shape(), batch.axis + 1) : 1;
  const auto row_of = [&](Index position) { return position / inner % batch.rows; };
  const auto within_row = [&](Index position) {
    return position == nowhere ? nowhere : position / inner / batch.rows * inner + position % inner;
  };
  const Index size = std::ssize(positions);
  const auto first_in = [&](Index row) {
    const auto is_in = [&](Index at) { return at != nowhere && row_of(at) == row; };
    return std::ranges::find_if(positions, is_in) - positions.begin();
  };
  const Index run = first_in(1) - first_in(0);
  bool is_apart = run > 0 && size % (run * batch.rows) == 0;
  std::vector<double> own;
  for (Index i = 0; i < size && (is_apart || !x.batch()); ++i) {
    const Index row = x.batch() ? i / run % batch.rows : 0;
    if (row == 0) own.push_back(static_cast<double>(std::max<Index>(within_row(positions[i]), 0)));
    is_apart = within_row(positions[i]) == within_row(positions[i - row * run]) &&
               (positions[i] == nowhere || row_of(positions[i]) == row);
  }
  if (x.batch() && !is_apart) fail("it acts along the batch axis, but rows must stay apart.");
  const Value picks = gather(flatten(x.plain()), constant_vector(std::move(own)));
  return Activation(picks, x.batch() ? std::optional(Batch{0, batch.rows, run}) : std::nullopt)
      .reshaped(shape);
}

Value from_the_start(const Value& index, Index length) {
  return index + static_cast<double>(length) * greater(0, index);
}

/// By an index that depends on the data. A constant matrix of floats is an embedding.
Operand look_up(Call& call, Index axis) {
  const Activation index = call.tensor(1);
  const Activation table = call.tensor(0);
  if (table.batch() && call.context.has_open_batch) throw CountsRows();
  if (table.batch()) fail("it lets one row pick entries of every row, but rows must stay apart.");
  const Value entries = from_the_start(index.plain(), table.shape()[axis]);
  if (!table.is_data() && table.rank() == 2 && axis == 0 && !is_whole(table.type)) {
    const std::string name = printable(call.node.inputs[0]);
    const Value weights =
        add_layer(call.context, name, "embedding", call.known(0), {name, std::identity()}).weights;
    call.context.layers.back().is_embedding = true;
    // An id below 0 is a mistake, as it is in PyTorch, and does not count from the end.
    return Activation(gather(weights, index.plain()), index.batch());
  }
  Order order = plain_order(table.rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const Activation found(gather(table.in_order(order), entries), index.batch());
  order = plain_order(found.rank());
  std::rotate(order.begin(), order.begin() + index.rank(), order.begin() + index.rank() + axis);
  return found.transposed(order);
}

Operand gather_entries(Call& call) {
  const Operand& input = call.operand(0);
  Shape shape = whole_shape(input);
  const Index axis = axis_among(std::ssize(shape), call.integer("axis", 0));
  if (!call.is_known(1)) return look_up(call, axis);
  std::vector<Index> entries;
  for (const double number : call.known(1).doubles())
    entries.push_back(entry_among(number, shape[axis]));
  const Shape before = shape;
  const Shape& index_shape = call.known(1).shape();
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  Budget& budget = call.context.budget;
  const bool crosses_rows = !call.is_known(0) && call.tensor(0).batch() &&
                            call.tensor(0).batch()->axis == axis &&
                            entries != plain_order(before[axis]);
  if (!crosses_rows) return with_shape(selected(input, axis, entries, budget), shape);
  budget.spend(element_count(shape));
  const Index inner = size_from(before, axis + 1);
  std::vector<Index> positions(element_count(shape));
  for (Index i = 0, count = std::ssize(entries); i < std::ssize(positions); ++i)
    positions[i] =
        (i / inner / count * before[axis] + entries[i / inner % count]) * inner + i % inner;
  return rearranged(input, shape, std::move(positions));
}

/// For each element of `shape`, its position in a tensor of `outer`, with entry 0 along `axis`.
std::vector<Index> positions_within(const Shape& shape, const Shape& outer, Index axis) {
  if (shape.size() != outer.size())
    fail("its indices have {} axes, but need {}.", shape.size(), outer.size());
  std::vector<Index> positions(element_count(shape));
  for (Index k = 0; k < std::ssize(shape); ++k) {
    if (k == axis) continue;
    if (shape[k] > outer[k])
      fail("its indices of shape {} reach beyond {}.", to_string(shape), to_string(outer));
    const Index inner = size_from(shape, k + 1);
    const Index stride = size_from(outer, k + 1);
    for (Index i = 0; i < std::ssize(positions); ++i) positions[i] += i / inner % shape[k] * stride;
  }
  return positions;
}

/// What the constant indices of a GatherElements or a ScatterElements name.
std::vector<Index> element_positions(const Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const Index axis = axis_among(std::ssize(shape), call.integer("axis", 0));
  const ConstantTensor& index = call.known(1);
  std::vector<Index> positions = positions_within(index.shape(), shape, axis);
  const Index stride = size_from(shape, axis + 1);
  for (Index i = 0; i < std::ssize(positions); ++i)
    positions[i] += entry_among(index.numbers[i], shape[axis]) * stride;
  return positions;
}

Operand gather_elements(Call& call) {
  if (call.is_known(1))
    return rearranged(call.operand(0), call.known(1).shape(), element_positions(call));
  const std::vector<Activation> both =
      aligned({call.operand(0), call.operand(1)}, call.context.budget);
  const Shape& shape = both[0].shape();
  const Index axis = both[1].row_axis(call.integer("axis", 0));
  const std::vector<Index> starts = positions_within(both[1].shape(), shape, axis);
  const Value positions =
      Value(Tensor(both[1].shape(), std::vector<double>(starts.begin(), starts.end()))) +
      from_the_start(both[1].plain(), shape[axis]) *
          static_cast<double>(size_from(shape, axis + 1));
  return Activation(gather(flatten(both[0].plain()), positions), batch_among(both));
}

/// The tuples of a GatherND or a ScatterND name the axes from `first` to `end`.
struct Tuples {
  Index first;
  Index end;
  Shape result;

  Tuples(const Call& call, const Shape& table, const Shape& index)
      : first(call.integer("batch_dims", 0)), end(first + (index.empty() ? 0 : index.back())) {
    if (first < 0 || end <= first || end > std::ssize(table) || first >= std::ssize(index) ||
        !std::equal(table.begin(), table.begin() + first, index.begin()))
      fail("its indices of shape {} do not suit {}.", to_string(index), to_string(table));
    result = concatenated({index.begin(), index.end() - 1}, std::span(table).subspan(end));
  }
};

std::vector<Index> tuple_positions(const Call& call, const Tuples& tuples) {
  const Shape shape = whole_shape(call.operand(0));
  const ConstantTensor& index = call.known(1);
  const Index width = tuples.end - tuples.first;
  const Index run = size_from(shape, tuples.end);
  const Index each = size_from(index.shape(), tuples.first);
  call.context.budget.spend(element_count(tuples.result));
  std::vector<Index> positions;
  for (Index i = 0; i < index.numbers.size(); i += width) {
    Index start = i / each;
    for (Index k = 0; k < width; ++k)
      start = start * shape[tuples.first + k] +
              entry_among(index.numbers[i + k], shape[tuples.first + k]);
    for (Index k = 0; k < run; ++k) positions.push_back(start * run + k);
  }
  return positions;
}

Operand gather_tuples(Call& call) {
  if (call.is_known(1)) {
    const Tuples tuples(call, whole_shape(call.operand(0)), call.known(1).shape());
    return rearranged(call.operand(0), tuples.result, tuple_positions(call, tuples));
  }
  const Activation table = call.tensor(0);
  const Activation index = call.tensor(1);
  const Tuples tuples(call, table.shape(), index.shape());
  const Index last = index.row_axis(-1);
  if (table.batch() && (table.batch() != index.batch() || table.batch()->axis >= tuples.first)) {
    if (call.context.has_open_batch) throw CountsRows();
    fail("it lets one row pick entries of every row, but rows must stay apart.");
  }
  Shape blocks(index.shape().begin(), index.shape().begin() + tuples.first);
  blocks.resize(last, 1);
  Value position = reshape(counting_numbers(element_count(blocks)), blocks);
  for (Index axis = tuples.first; axis < tuples.end; ++axis) {
    const Index length = table.shape()[axis];
    position = position * static_cast<double>(length) +
               from_the_start(sum(slice(index.plain(), axis - tuples.first, 1), last), length);
  }
  const Shape entry(table.shape().begin() + tuples.end, table.shape().end());
  const Shape lines = concatenated({element_count(table.shape()) / element_count(entry)}, entry);
  return Activation(gather(viewed(table.plain(), lines), position), index.batch());
}

/// By constant indices. Updates of one element take their turns.
template <bool by_tuples>
Operand scatter(Call& call) {
  const Shape shape = whole_shape(call.operand(0));
  const std::vector<Index> targets =
      by_tuples ? tuple_positions(call, Tuples(call, shape, call.known(1).shape()))
                : element_positions(call);
  if (std::ssize(targets) != element_count(whole_shape(call.operand(2))))
    fail("its updates do not suit its indices.");
  const std::size_t how = call.choice("reduction", {"none", "add", "mul", "max", "min"});
  Operand result = call.operand(0);
  for (std::vector<Index> waiting = plain_order(targets.size()); !waiting.empty();) {
    call.context.budget.spend(element_count(shape) + std::ssize(waiting) + 4'096);
    std::vector<Index> sources(element_count(shape), nowhere);
    std::vector<float> is_updated(sources.size());
    std::erase_if(waiting, [&](Index update) {
      if (std::exchange(is_updated[targets[update]], 1) != 0) return false;
      sources[targets[update]] = update;
      return true;
    });
    result = elementwise({ConstantTensor{Tensor(shape, std::move(is_updated))},
                          rearranged(call.operand(2), shape, sources), result},
                         call.context.budget, [&](const Values& x) {
                           const Values updated{x[1], x[1] + x[2], x[1] * x[2], maximum(x[1], x[2]),
                                                minimum(x[1], x[2])};
                           return blend(x[0], updated[how], x[2]);
                         });
  }
  return result;
}

Operand one_hot(Call& call) {
  const Index depth = whole_number(std::trunc(call.number_in(1, "depth", 0)));
  const std::vector<double> values = call.numbers_in(2, "");
  if (depth < 1 || values.size() != 2) fail("it needs a depth and two values.");
  call.context.budget.spend(depth);
  const Index rank = rank_of(call.operand(0)) + 1;
  const Index axis = axis_among(rank, call.integer("axis", -1));
  return elementwise({unsqueezed(call.operand(0), axis), along(counting(depth), axis, rank)},
                     call.context.budget, [&](const Values& x) {
                       return blend(equal(from_the_start(truncated(x[0]), depth), x[1]), values[1],
                                    values[0]);
                     });
}

}  // namespace

std::vector<OpSpec> gathering_ops() {
  return {{"Gather", "axis", gather_entries},
          {"GatherElements", "axis", gather_elements},
          {"GatherND", "batch_dims", gather_tuples},
          {"OneHot", "axis", one_hot},
          {"Scatter", "axis", scatter<false>},
          {"ScatterElements", "axis reduction", scatter<false>},
          {"ScatterND", "reduction", scatter<true>}};
}

}  // namespace dubito::onnx
