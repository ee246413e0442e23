#include "ops/families/noise.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "graph/passes.h"
#include "kernels/table.h"
#include "ops/internal.h"
#include "ops/registry.h"
#include "ops/special_functions.h"

namespace dubito {
namespace {

/// Its integers are its type.
struct NormalNoise {
  static constexpr std::string_view name = "normal_noise";
  static constexpr Index inputs = 0;
  static constexpr Index integers = any_count;
  static constexpr bool random = true;

  static Type infer(const Node& node) { return Type::from_integers(node.attributes.integers); }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    return {.run = [normal = kernels::table<T>().normal, count = extent_of(node.type, lowering),
                    stream = Key().with(node.attributes.label).bits(),
                    per_row = node.type.per_row](const Frame<T>& frame) {
      const Key key = frame.key.with(stream);
      normal(per_row ? key.with(frame.tile) : key, frame.out, count);
    }};
  }
};

/// Its integers are its type.
struct UniformNoise : NormalNoise {
  static constexpr std::string_view name = "uniform_noise";

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    return {.run = [count = extent_of(node.type, lowering), per_row = node.type.per_row,
                    stream = Key().with(name).with(node.attributes.label).bits()](
                       const Frame<T>& frame) {
      // The middles of as many equal cells as T can tell apart, so never 0 or 1.
      constexpr unsigned spare_bits = 65 - std::numeric_limits<T>::digits;
      const Key key = frame.key.with(stream).with(per_row ? frame.tile : 0);
      for (Index i = 0; i < count; ++i) {
        const auto cell = static_cast<T>(key.with(i).bits() >> spare_bits);
        frame.out[i] = (cell + T{0.5}) * std::numeric_limits<T>::epsilon();
      }
    }};
  }
};

/// Its integers are its type, then the rate in millionths.
struct DropoutMask {
  static constexpr std::string_view name = "dropout_mask";
  static constexpr Index inputs = 0;
  static constexpr Index integers = any_count;
  static constexpr bool random = true;
  static constexpr Index million = 1'000'000;

  static Type infer(const Node& node) {
    const std::span<const Index> numbers = node.attributes.integers;
    if (numbers.empty() || numbers.back() < 1 || numbers.back() >= million) {
      fail("dropout_mask: the rate must be between 0 and 1.");
    }
    return Type::from_integers(numbers.first(numbers.size() - 1));
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    const double rate = static_cast<double>(node.attributes.integers.back()) / million;
    return {.run = [&table = kernels::table<T>(), draw = NormalNoise::lower<T>(node, lowering).run,
                    count = extent_of(node.type, lowering), gain = static_cast<T>(1 / (1 - rate)),
                    threshold = static_cast<T>(normal_quantile(rate))](const Frame<T>& frame) {
      draw(frame);
      table.binary[static_cast<std::size_t>(kernels::Binary::greater)](
          {frame.out, 0, 1}, {&threshold, 0, 0}, frame.out, 1, count);
      table.affine(frame.out, gain, 0, frame.out, count);
    }};
  }
};

}  // namespace

Value normal_noise(const std::string& name, const Type& type) {
  return apply<NormalNoise>({}, {.integers = type.integers(), .label = name});
}

Value uniform_noise(const std::string& name, const Type& type) {
  return apply<UniformNoise>({}, {.integers = type.integers(), .label = name});
}

Value dropout_mask(const std::string& name, const Type& type, double rate) {
  std::vector<Index> integers = type.integers();
  integers.push_back(std::llround(rate * DropoutMask::million));
  return apply<DropoutMask>({}, {.integers = integers, .label = name});
}

std::vector<Value> without_noise(std::span<const Value> roots) {
  return rewrite(roots, [](const Node& node, const Value& rebuilt) {
    if (!node.op->random) return rebuilt;
    if (node.op == &op_of<UniformNoise>()) return broadcast_to(0.5, node.type.shape);
    return broadcast_to(node.op == &op_of<DropoutMask>() ? 1 : 0, node.type.shape);
  });
}

bool has_noise(std::span<const Value> roots) {
  return std::ranges::any_of(topological_order(roots),
                             [](const Value& value) { return Node::of(value).op->random; });
}

std::vector<const Op*> noise_ops() { return ops_of<NormalNoise, UniformNoise, DropoutMask>(); }

}  // namespace dubito
