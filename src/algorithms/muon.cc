#include "algorithms/muon.h"

#include <cmath>

#include "core/shape.h"
#include "kernels/table.h"
#include "stablehlo/arrays.h"
#include "stablehlo/update.h"

namespace dubito::algorithms {
namespace {

constexpr double muon_momentum = 0.88;
constexpr double least_trace = 1e-30;

// Newton and Schulz's iteration X = X (a + b A + c A^2), where A = X'X, takes each singular value
// of a unit matrix towards 1. Its factors commute, so it can run on the small matrix A alone.
constexpr int newton_steps = 4;
constexpr double newton_a = 3.4445;
constexpr double newton_b = -4.775;
constexpr double newton_c = 2.0315;

/// U V' of x [lines][width], whose width suits a tile.
template <class T>
AlignedVector<T> orthogonalised(const AlignedVector<T>& x, Index width) {
  const kernels::Table<T>& table = kernels::table<T>();
  const Index size = width * width;
  const auto times = [&](const AlignedVector<T>& transposed, const AlignedVector<T>& right) {
    AlignedVector<T> product(size);
    table.dense({.inputs = std::ssize(right) / width, .outputs = width}, right.data(),
                transposed.data(), nullptr, nullptr, product.data(), width);
    return product;
  };
  AlignedVector<T> gram = times(x, x);
  double trace = least_trace;
  for (Index i = 0; i < size; i += width + 1) trace += gram[i];
  table.affine(gram.data(), static_cast<T>(1 / trace), 0, gram.data(), size);
  AlignedVector<T> factors(size);
  for (Index i = 0; i < size; i += width + 1) factors[i] = static_cast<T>(1 / std::sqrt(trace));
  for (int k = 0; k < newton_steps; ++k) {
    AlignedVector<T> factor = times(gram, gram);
    for (Index i = 0; i < size; ++i) factor[i] = T{newton_c} * factor[i] + T{newton_b} * gram[i];
    for (Index i = 0; i < size; i += width + 1) factor[i] += T{newton_a};
    factors = times(factor, factors);
    if (k + 1 < newton_steps) gram = times(factor, times(gram, factor));
  }
  AlignedVector<T> result(x.size());
  table.dense_input_gradient({.inputs = std::ssize(x) / width, .outputs = width}, factors.data(),
                             x.data(), nullptr, result.data(), width);
  return result;
}

hlo::Array orthogonalised(const hlo::Array& x) {
  const auto times = [](const hlo::Array& transposed, const hlo::Array& right) {
    return dot(transposed, right, {.summed = {{{0}, {0}}}});
  };
  const hlo::Array trace = sum(x * x, {0, 1}) + least_trace;
  hlo::Array gram = times(x, x) / trace;
  const auto place = [&](Index axis) { return iota(*x.builder, x.dtype, gram.shape, axis); };
  const hlo::Array identity = convert(equal(place(0), place(1)), x.dtype);
  hlo::Array factors = identity / sqrt(trace);
  for (int k = 0; k < newton_steps; ++k) {
    const hlo::Array factor = newton_c * times(gram, gram) + newton_b * gram + newton_a * identity;
    factors = times(factor, factors);
    gram = times(factor, times(gram, factor));
  }
  return dot(x, factors, {.summed = {{{1}, {0}}}});
}

}  // namespace

double Muon::size(Index step) const {
  if (step >= steps) return 0;
  const auto share = [&](Index count) {
    return static_cast<double>(count) / static_cast<double>(steps);
  };
  return rate * std::min(20 * share(step + 1), share(steps - step));
}

MemoryNeed Muon::memory_need(PositionSize size) const {
  const MemoryNeed need = sampler.memory_need(static_cast<Index>(size.elements),
                                              static_cast<Index>(size.bytes / size.elements));
  return {need.state + size.bytes, need.step + 3 * size.bytes};
}

template <class T>
Density Muon::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  const auto length = static_cast<T>(size(context.index));
  if (length == 0) return sampler.step(state, target, context);
  const AlignedVector<T> before = state.position;
  const Density density = sampler.step(state, target, context);

  const kernels::Table<T>& table = kernels::table<T>();
  const T beta{muon_momentum};
  for (Index end = 0; const Shape& shape : target.shapes()) {
    const Index count = element_count(shape);
    const Index first = std::exchange(end, end + count);
    if (!holds_filters(shape)) continue;
    const Index filters = shape.back();
    const Index width = round_up(filters, kernels::lane_multiple);
    const T* gradient = &state.gradient[first];
    T* momentum = &state.extras.back()[first];
    table.affine_add(momentum, beta, 0, gradient, momentum, count);
    AlignedVector<T> direction(count / filters * width);
    for (Index i = 0, padded = 0; i < count; i += filters, padded += width)
      table.affine_add(momentum + i, beta, 0, gradient + i, &direction[padded], filters);
    direction = orthogonalised(direction, width);
    for (Index i = first, padded = 0; i < end; i += filters, padded += width)
      table.affine_add(&direction[padded], length, 0, &before[i], &state.position[i], filters);
  }
  return density;
}

template Density Muon::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Muon::step(State<double>&, Target<double>&, const StepContext&) const;

LoweredStep Muon::lowered() const {
  const LoweredStep own = sampler.lowered().value();
  const auto numbers = [*this, own](const StepContext& context, double rows) {
    std::vector<double> all = own.coefficients(context, rows);
    all.push_back(size(context.index));
    return all;
  };
  const auto update = [own, place = own.coefficients({}, 1).size()](hlo::Update& state) {
    const hlo::Array before = state.position;
    own.update(state);
    const hlo::Array length = convert(state.coefficients.at(place), before.dtype);
    hlo::Array& momentum = state.extras.back();
    momentum = muon_momentum * momentum + state.gradient;
    hlo::Arrays parts;
    for (Index end = 0; const Shape& shape : state.shapes) {
      const Index count = element_count(shape);
      const Index first = std::exchange(end, end + count);
      const auto part = [&](const hlo::Array& flat) { return slice(flat, 0, first, count); };
      hlo::Array& moved = parts.emplace_back(part(state.position));
      if (!holds_filters(shape)) continue;
      const hlo::Array direction =
          orthogonalised(reshape(muon_momentum * part(momentum) + part(state.gradient),
                                 {count / shape.back(), shape.back()}));
      moved = select(length > 0, part(before) + length * reshape(direction, {count}), moved);
    }
    state.position = concatenate(parts, 0);
  };
  return {numbers, update, own.record};
}

}  // namespace dubito::algorithms
