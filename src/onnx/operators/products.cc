// Dense layers, and products of two computed tensors.

#include "onnx/operators/products.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/layers.h"
#include "onnx/operators/reductions.h"
#include "ops/broadcast.h"
#include "ops/families/dropout_point.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

Operand with_last_two_swapped(const Operand& operand, Budget& budget) {
  if (rank_of(operand) != 2)
    fail("its input of shape {} is no matrix.", to_string(whole_shape(operand)));
  const auto* known = std::get_if<ConstantTensor>(&operand);
  return known != nullptr ? Operand(permuted(*known, {1, 0}, budget))
                          : std::get<Activation>(operand).transposed({1, 0});
}

/// `matrix` is [inputs, outputs].
Activation dense(Call& call, const Activation& input, const ConstantTensor& matrix, double gain,
                 std::optional<double> bias_gain) {
  const Shape& shape = matrix.shape();
  const Index last = input.row_axis(-1);
  if (input.shape()[last] != shape[0]) {
    fail("a row of its input has shape {}, but its weights expect a last axis of {}.",
         to_string(without_first_axis(input.shape())), shape[0]);
  }
  const auto as_given = [flips = call.integer("transB", 0) != 0](const Value& x) {
    return flips ? transpose(x) : x;
  };
  const Index lines = element_count(input.shape()) / shape[0];
  const std::vector<Index> stored = lines == 1 ? input.positions() : std::vector<Index>();
  if (!std::ranges::is_sorted(stored) && call.context.depth == 0) {
    // The lines of the matrix follow the order in which a flattened image is stored.
    std::vector<Index> positions;
    std::vector<double> back(shape[0]);
    call.context.budget.spend(std::max(matrix.numbers.size(), shape[0]));
    positions.reserve(matrix.numbers.size());
    for (Index i = 0; i < shape[0]; ++i) {
      back[stored[i]] = static_cast<double>(i);
      for (Index k = 0; k < shape[1]; ++k) positions.push_back(stored[i] * shape[1] + k);
    }
    const auto restore = [as_given, index = constant_vector(std::move(back))](const Value& x) {
      return as_given(gather(x, index));
    };
    const auto [weights, bias] =
        add_layer(call, "dense", picked(matrix, shape, positions), restore, gain, bias_gain);
    Shape result = input.shape();
    result[last] = shape[1];
    const Value y = matmul(viewed(input.stored(), {shape[0]}), weights) + bias;
    return finish_layer(call, Activation(reshape(y, result), input.batch()).with(y), shape[0]);
  }

  Order order = input.settled().order();
  std::erase(order, last);
  order.push_back(last);
  const Value x = input.in_order(order);
  Shape result = x.shape();
  result.back() = shape[1];
  Shape bare = x.shape();
  std::erase(bare, 1);
  if (shape[0] == 1) bare.push_back(1);
  const auto [weights, bias] = add_layer(call, "dense", matrix, as_given, gain, bias_gain);
  const Value y = matmul(viewed(x, bare), weights) + bias;
  return finish_layer(call, Activation(reshape(y, result), order, input.batch()).with(y), shape[0]);
}

bool is_layer(const Operand& a, const Operand& b) {
  return std::holds_alternative<Activation>(a) && std::holds_alternative<ConstantTensor>(b) &&
         rank_of(b) == 2;
}

Operand plain_product(Call& call) {
  if (is_layer(call.operand(0), call.operand(1)))
    return dense(call, call.tensor(0), call.known(1), 1, {});
  return matrix_product_of(call.operand(0), call.operand(1), call.context);
}

Operand general_product(Call& call) {
  Budget& budget = call.context.budget;
  const auto factor = [&](std::size_t input, const char* flag) {
    return call.integer(flag, 0) != 0 ? with_last_two_swapped(call.operand(input), budget)
                                      : call.operand(input);
  };
  const Operand a = factor(0, "transA");
  const Operand b = factor(1, "transB");
  const double alpha = call.number("alpha", 1);
  const double beta = call.number("beta", 1);
  const Shape term = call.has(2) ? whole_shape(call.operand(2)) : Shape();
  const bool has_bias =
      !call.has(2) || (call.is_known(2) && (term.size() < 2 || term.front() == 1));
  if (is_layer(a, b) && has_bias)
    return dense(call, tensor_of(a), std::get<ConstantTensor>(b), alpha, beta);
  const Activation product = is_layer(a, b)
                                 ? dense(call, tensor_of(a), std::get<ConstantTensor>(b), 1, {})
                                 : matrix_product_of(a, b, call.context);
  return elementwise({product, call.has(2) ? call.operand(2) : list_of({0})}, budget,
                     [&](const Values& x) { return alpha * x[0] + beta * x[1]; });
}

/// An operand of an Einsum, with a letter for each axis.
struct Lettered {
  Activation tensor;
  std::string letters;

  [[nodiscard]] Index length(char letter) const {
    return letters.find(letter) == std::string::npos ? 1
                                                     : tensor.whole_shape()[letters.find(letter)];
  }
  /// With an axis for each of `wanted`, which must include its own letters.
  [[nodiscard]] Activation arranged(const std::string& wanted) const {
    Order order;
    Shape shape;
    for (const char letter : wanted) {
      if (letters.find(letter) != std::string::npos)
        order.push_back(static_cast<Index>(letters.find(letter)));
      shape.push_back(length(letter));
    }
    return tensor.transposed(order).reshaped(shape);
  }
};

/// Its letters, with digits in place of an ellipsis.
std::string spelled_out(std::string letters, Index rank) {
  if (const std::size_t dots = letters.find("..."); dots != std::string::npos) {
    const Index count = std::clamp<Index>(rank + 3 - std::ssize(letters), 0, most_axes);
    letters.replace(dots, 3, std::string("76543210").substr(most_axes - count));
  }
  if (std::ssize(letters) != rank ||
      std::set(letters.begin(), letters.end()).size() != letters.size())
    fail("its term {} does not give each of {} axes a letter of its own.", in_quotes(letters),
         rank);
  return letters;
}

/// Sums over the letters that both have and `later` lacks, as one product of matrices.
Lettered contracted(const Lettered& a, const Lettered& b, const std::string& later,
                    ImportContext& context) {
  const auto has = [](const std::string& text, char letter) {
    return text.find(letter) != std::string::npos;
  };
  std::string shared, left, right, summed;  // NOLINT(readability-isolate-declaration)
  for (const char letter : a.letters)
    (!has(b.letters, letter) ? left : has(later, letter) ? shared : summed) += letter;
  for (const char letter : b.letters) {
    if (!has(a.letters, letter)) right += letter;
  }
  const auto as_matrices = [&](const Lettered& x, const std::string& lines,
                               const std::string& columns) {
    const Activation tensor = x.arranged(shared + lines + columns);
    const Shape whole = tensor.whole_shape();
    Shape shape(whole.begin(), whole.begin() + std::ssize(shared));
    shape.push_back(element_count(std::span(whole).subspan(shared.size(), lines.size())));
    shape.push_back(element_count(std::span(whole).last(columns.size())));
    return tensor.reshaped(shape);
  };
  const Activation product =
      matrix_product_of(as_matrices(a, left, summed), as_matrices(b, summed, right), context);
  const std::string letters = shared + left + right;
  Shape shape;
  for (const char letter : letters) shape.push_back(std::max(a.length(letter), b.length(letter)));
  return {product.reshaped(shape), letters};
}

Operand einsum(Call& call) {
  std::string equation(call.text("equation", ""));
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
  if (terms.size() != call.inputs.size() || terms.empty())
    fail("its equation does not name each input.");
  std::string all;
  for (std::size_t i = 0; i < terms.size(); ++i)
    all += terms[i] = spelled_out(terms[i], rank_of(call.operand(i)));
  std::string dots;
  std::string once;
  for (const char letter : std::set(all.begin(), all.end())) {
    if (letter <= '9') dots.insert(dots.begin(), letter);
    if (letter > '9' && std::ranges::count(all, letter) == 1) once += letter;
  }
  std::string wanted = arrow == std::string::npos ? "..." + once : equation.substr(arrow + 2);
  if (const std::size_t at = wanted.find("..."); at != std::string::npos)
    wanted.replace(at, 3, dots);
  wanted = spelled_out(wanted, std::ssize(wanted));

  Lettered result{call.tensor(0), terms[0]};
  for (std::size_t i = 1; i < terms.size(); ++i) {
    std::string later = wanted;
    for (const std::string& term : std::span(terms).subspan(i + 1)) later += term;
    result = contracted(result, {call.tensor(i), terms[i]}, later, call.context);
  }
  std::string order = wanted;
  Axes summed;
  for (const char letter : result.letters) {
    if (wanted.find(letter) != std::string::npos) continue;
    summed.insert(std::ssize(order));
    order += letter;
  }
  const Activation total = reduced(result.arranged(order), summed, sum);
  Shape shape = total.whole_shape();
  shape.resize(wanted.size());
  return total.reshaped(shape);
}

/// It counts whether or not it was exported in training mode: only the method dropout heeds it.
Operand dropout(Call& call) {
  const Activation input = call.tensor(0);
  const double rate = call.number_in(1, "ratio", 0.5);
  if (!(rate >= 0 && rate <= 0.999)) fail("its ratio is {}, but must be from 0 to 0.999.", rate);
  if (rate < 1e-6 || !input.is_data()) return input;
  std::vector<std::string>& names = call.context.dropouts;
  names.push_back(fmt::format("dropout{}.{}", call.context.layers.size(), names.size()));
  return input.with(dropout_point(input.stored(), names.back(), rate));
}

}  // namespace

Activation matrix_product_of(const Operand& a, const Operand& b, ImportContext& context) {
  Shape left = whole_shape(a);
  Shape right = whole_shape(b);
  if (left.empty() || right.empty()) fail("it multiplies a scalar as a matrix.");
  const bool has_lines = left.size() > 1;
  const bool has_columns = right.size() > 1;
  if (!has_lines) left.insert(left.begin(), 1);
  if (!has_columns) right.push_back(1);
  if (left.back() != right.end()[-2])
    fail("it cannot multiply {} by {}.", to_string(whole_shape(a)), to_string(whole_shape(b)));

  // As [..., lines, terms, columns], the two broadcast against each other.
  left.push_back(1);
  right.insert(right.end() - 2, 1);
  const std::vector<Activation> factors =
      aligned({tensor_of(a).reshaped(left), tensor_of(b).reshaped(right)}, context.budget);
  std::optional<Batch> batch = batch_among(factors);
  const Index terms = factors[0].rank() - 2;
  for (const Activation& factor : factors) std::ignore = factor.row_axis(terms);
  const Shape all = broadcast_type("MatMul", {factors[0].shape()}, {factors[1].shape()}).shape;
  const Shape leading(all.begin(), all.end() - 3);
  const bool per_row = factors[0].is_data() || factors[1].is_data();
  const auto matrices = [&](const Activation& factor, Index dropped) {
    Shape shape = factor.shape();
    shape.erase(shape.begin() + dropped);
    return expand(viewed(factor.plain(), shape),
                  {concatenated(leading, std::span(shape).last(2)), per_row});
  };
  const Value product =
      matrix_product(matrices(factors[0], terms + 1), matrices(factors[1], terms - 1));
  if (per_row) {
    context.add_work(type_of(product).size(), all[terms]);
  } else {
    context.budget.spend(element_count(all) / 64);
  }
  if (batch && batch->axis > terms) --batch->axis;
  const Activation result(product, batch);
  Shape shape = result.whole_shape();
  if (!has_lines) shape.erase(shape.end() - 2);
  if (!has_columns) shape.pop_back();
  return result.reshaped(shape);
}

std::vector<OpSpec> product_ops() {
  return {{"Dropout", "ratio seed", dropout},
          {"Einsum", "equation", einsum},
          {"Gemm", "alpha beta transA transB", general_product},
          {"MatMul", "", plain_product}};
}

}  // namespace dubito::onnx
