#include "ops/loops/scalar_code.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/shape.h"
#include "kernels/table.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

// Ops that are one kernel each, in the kernels' order.
constexpr std::array<std::string_view, 11> unary_names{
    "negate", "abs", "sqrt", "exp", "log", "log1p", "relu", "tanh", "sigmoid", "softplus", "erf"};
constexpr std::array<std::string_view, kernels::binary_count> binary_names{
    "add",     "subtract", "multiply",       "divide",     "maximum",
    "greater", "equal",    "where_positive", "tanh_slope", "sigmoid_slope"};

/// Those that only move their first input's elements about, among zeros.
constexpr std::array<std::string_view, 7> moving_names{
    "slice", "pad", "transpose", "permute", "broadcast_to", "gather", "scatter"};

class Scalariser {
 public:
  explicit Scalariser(const ClosedStep& step) : step_(step) { code_.append({Kind::zero}); }

  std::optional<ScalarCode> code() && {
    // A call to a kernel costs about as much as a dozen numbers.
    const Index budget = 12 * std::ranges::count_if(step_.order, [](const Value& value) {
                           return Node::of(value).op->view == nullptr;
                         });
    const auto is_large = [&](const Value& value) { return type_of(value).size() > budget; };
    if (std::ranges::any_of(step_.nexts, is_large) || std::ranges::any_of(step_.sources, is_large))
      return std::nullopt;
    for (const Value& value : step_.order) {
      const Node& node = Node::of(value);
      const bool is_product = node.op->name == "matrix_product";
      if (is_large(value) ||
          (role_of(node) == LoopRole::none && std::ranges::any_of(node.inputs, is_large)) ||
          (is_product && node.type.size() * node.inputs[0].shape().back() > budget)) {
        return std::nullopt;
      }
      known_.emplace(&node, numbers_for(value));
      if (std::ssize(code_.numbers) > budget) return std::nullopt;
    }
    std::set<Index> taken;
    for (std::size_t k = 0; k < step_.states.size(); ++k) {
      code_.states.push_back(of(step_.states[k]));
      for (Index& next : code_.nexts.emplace_back(of(step_.nexts[k]))) {
        if (code_.numbers[next].kind <= Kind::state || !taken.insert(next).second)
          next = code_.append({Kind::copy, next});
      }
    }
    for (const Value& source : step_.sources) code_.sources.push_back(of(source));
    find_affine_rows(code_);
    return std::move(code_);
  }

 private:
  using Kind = StepNumber::Kind;

  Index shared(const StepNumber& number) {
    const auto found = made_.find(number);
    return found != made_.end() ? found->second : made_[number] = code_.append(number);
  }

  Index binary(kernels::Binary function, Index a, Index b) {
    if (function == kernels::Binary::add && (a == 0 || b == 0)) return a + b;
    return shared({Kind::binary, a, b, static_cast<Index>(function)});
  }

  template <class Make>
  static StepNumbers each(const Value& value, const Make& make) {
    StepNumbers numbers(type_of(value).size());
    for (Index i = 0; i < std::ssize(numbers); ++i) numbers[i] = make(i);
    return numbers;
  }

  StepNumbers of(const Value& value) {
    const auto input = step_.inputs.find(&Node::of(value));
    if (input == step_.inputs.end()) return known_.at(&Node::of(value));
    return each(value, [&](Index i) { return shared({Kind::outer, input->second, i}); });
  }

  /// The numbers' own places as a constant, for an op to move about.
  Value places_of(const Value& value) {
    const StepNumbers numbers = of(value);
    return Value(Tensor(value.shape(), std::vector<double>(numbers.begin(), numbers.end())));
  }

  static std::optional<StepNumbers> as_numbers(const Value& places) {
    const Tensor moved = compute(places);
    if (std::ranges::any_of(moved.values<double>(), [](double x) { return std::isnan(x); }))
      return std::nullopt;
    return each(places, [&](Index i) { return static_cast<Index>(moved[i]); });
  }

  StepNumbers broadcast(const Value& value, const Value& result) {
    const Index size = type_of(result).size();
    if (type_of(value).size() == size) return of(value);
    if (type_of(value).size() == 1) return StepNumbers(size, of(value)[0]);
    return *as_numbers(broadcast_to(places_of(value), result.shape()));
  }

  std::optional<StepNumbers> moved(const Node& node) {
    std::vector<Value> inputs{places_of(node.inputs[0])};
    if (node.inputs.size() > 1) {  // An index. Several could scatter to one place.
      const std::optional<Tensor> index = known_numbers(node.inputs[1]);
      if (!index || (node.op->name == "scatter" && index->size() > 1)) return std::nullopt;
      inputs.emplace_back(*index);
    }
    return as_numbers(Node::make(*node.op, std::move(inputs), node.attributes));
  }

  StepNumbers reduced(const Value& value) {
    const Node& node = Node::of(value);
    const std::span<const Index> shape = node.input_type(0).shape;
    const Index axis =
        checked_axis(node.op->name, node.input_type(0).shape, node.attributes.integers[0]);
    const Index inner = element_count(shape.subspan(axis + 1));
    const auto function = node.op->name == "sum" ? kernels::Binary::add : kernels::Binary::maximum;
    const StepNumbers x = of(node.inputs[0]);
    return each(value, [&](Index i) {
      const Index first = i / inner * shape[axis] * inner + i % inner;
      Index result = x[first];
      for (Index k = 1; k < shape[axis]; ++k)
        result = binary(function, result, x[first + k * inner]);
      return result;
    });
  }

  StepNumbers product(const Value& value) {
    const Node& node = Node::of(value);
    const StepNumbers a = of(node.inputs[0]);
    const StepNumbers b = of(node.inputs[1]);
    const Index inner = node.inputs[0].shape().back();
    const Index columns = value.shape().back();
    const Index rows = value.shape().rbegin()[1];
    return each(value, [&](Index i) {
      const Index line = i / columns;
      Index result = 0;
      for (Index k = 0; k < inner; ++k) {
        const Index right = b[(line / rows * inner + k) * columns + i % columns];
        result = binary(kernels::Binary::add, result,
                        binary(kernels::Binary::multiply, a[line * inner + k], right));
      }
      return result;
    });
  }

  StepNumbers call(const Value& value) {
    ScalarCode::Call made{value, {}};
    for (const Value& input : Node::of(value).inputs) made.operands.push_back(of(input));
    const Index first = code_.append({Kind::call, 0, 0, std::ssize(code_.calls)});
    code_.calls.push_back(std::move(made));
    return each(value, [&](Index i) {
      return i == 0 ? first : code_.append({Kind::called, first});
    });
  }

  StepNumbers given(const Value& value) {
    if (role_of(value) == LoopRole::start) return {code_.append({Kind::counter})};
    if (role_of(value) == LoopRole::state)
      return each(value, [&](Index /*i*/) { return code_.append({Kind::state}); });
    const Index input = step_.inputs.at(&Node::of(source_of(value)));
    return each(value, [&](Index i) {
      return code_.append({Kind::entry, input, i, type_of(value).size()});
    });
  }

  StepNumbers numbers_for(const Value& value) {
    const Node& node = Node::of(value);
    const std::string_view name = node.op->name;
    if (role_of(node) != LoopRole::none) return given(value);
    if (node.op->view != nullptr) {
      return each(value, [x = of(node.inputs[0]), first = node.op->view(node)](Index i) {
        return x[first + i];
      });
    }
    if (const auto* found = std::ranges::find(unary_names, name); found != unary_names.end()) {
      return each(value, [&, x = of(node.inputs[0])](Index i) {
        return shared({Kind::unary, x[i], 0, found - unary_names.begin()});
      });
    }
    const auto* found = std::ranges::find(binary_names, name == "multiply_add" ? "multiply" : name);
    if (found != binary_names.end()) {
      const auto function = static_cast<kernels::Binary>(found - binary_names.begin());
      const StepNumbers a = broadcast(node.inputs[0], value);
      const StepNumbers b = broadcast(node.inputs[1], value);
      const StepNumbers c = node.inputs.size() > 2 ? of(node.inputs[2]) : StepNumbers(a.size());
      return each(value, [&](Index i) {
        return binary(kernels::Binary::add, binary(function, a[i], b[i]), c[i]);
      });
    }
    if (name == "sum" || name == "max") return reduced(value);
    if (name == "matrix_product") return product(value);
    if (std::ranges::count(moving_names, name) > 0) {
      if (std::optional<StepNumbers> numbers = moved(node)) return *std::move(numbers);
    }
    return call(value);
  }

  const ClosedStep& step_;
  ScalarCode code_;
  std::unordered_map<const Node*, StepNumbers> known_;
  std::map<StepNumber, Index> made_;
};

}  // namespace

StepNumbers ScalarCode::reads(Index number) const {
  using Kind = StepNumber::Kind;
  const auto [kind, a, b, detail] = numbers[number];
  if (kind == Kind::binary) return {a, b};
  if (kind != Kind::call) return kind > Kind::state ? StepNumbers{a} : StepNumbers{};
  StepNumbers all;
  for (const StepNumbers& operand : calls[detail].operands)
    all.insert(all.end(), operand.begin(), operand.end());
  return all;
}

std::optional<ScalarCode> scalar_code(const ClosedStep& step) {
  return step.course.per_row ? std::nullopt : Scalariser(step).code();
}

}  // namespace dubito
