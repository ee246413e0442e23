#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "ops/internal.h"

namespace dubito::nn {
namespace {

Value normalised_tokens(const Value& x) {
  const Value centred = x - with_unit_axis(mean(x, -1));
  return centred * (1 / sqrt(with_unit_axis(mean(square(centred), -1)) + 1e-5));
}

/// Sines and cosines of geometrically spaced wavelengths.
Value position_codes(Index tokens, Index width) {
  std::vector<double> codes;
  for (Index token = 0; token < tokens; ++token) {
    for (Index k = 0; k < width; ++k) {
      const double angle =
          static_cast<double>(token) /
          std::pow(1e4, static_cast<double>(k - k % 2) / static_cast<double>(width));
      codes.push_back(k % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
  }
  return Value(Tensor({tokens, width}, std::move(codes)));
}

}  // namespace

Value embedding(Model& model, const std::string& name, const Value& ids, const Embedding& options) {
  if (options.entries < 1 || options.width < 1) {
    fail("embedding \"{}\": it has {} entries of width {}, but needs at least 1 of each.", name,
         options.entries, options.width);
  }
  return gather(model.random(name + ".weight", Normal(0, options.prior_scale),
                             {options.entries, options.width}, {.spread = options.start_scale}),
                ids);
}

// Vaswani et al. 2017, with the normalisation before each branch (Xiong et al. 2020).
Value transformer(Model& model, const std::string& name, const Value& x, const Transformer& options,
                  const std::optional<Value>& length) {
  const Shape& shape = x.shape();
  if (shape.size() != 2 || options.heads < 1 || shape[1] % options.heads != 0) {
    fail(
        "transformer \"{}\": its input has shape {}, but must be [tokens, width], for a width that "
        "{} heads can share.",
        name, to_string(shape), options.heads);
  }
  const Index tokens = shape[0];
  const Index width = shape[1];
  const Index share = width / options.heads;
  Value state = options.adds_positions ? x + position_codes(tokens, width) : x;

  const Value seen = normalised_tokens(state);
  const auto by_head = [&](const char* part, const std::vector<Index>& order) {
    const Value all = dense(model, name + '.' + part, seen, {.units = width, .prior_scale = 1});
    return permute(reshape(all, {tokens, options.heads, share}), order);
  };
  const Value queries = by_head("query", {1, 0, 2}) / std::sqrt(static_cast<double>(share));
  Value scores = matrix_product(queries, by_head("key", {1, 2, 0}));
  if (length) scores = scores - 1e9 * greater(counting_numbers(tokens) + 1, maximum(*length, 1));
  const Value mixed = matrix_product(softmax(scores), by_head("value", {1, 0, 2}));

  // The branches start small, so that the block starts near the identity.
  const Dense back{.units = width, .prior_scale = 1, .start_scale = 0.5};
  state = state + dense(model, name + ".output", reshape(permute(mixed, {1, 0, 2}), shape), back);
  const Value hidden = relu(dense(model, name + ".expand", normalised_tokens(state),
                                  {.units = options.expansion * width}));
  return state + dense(model, name + ".contract", hidden, back);
}

}  // namespace dubito::nn
