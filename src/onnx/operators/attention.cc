// Attention and rotary embeddings as single ops, which opset 23 brought.

#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/operators/products.h"
#include "onnx/operators/reductions.h"
#include "onnx/operators/selections.h"
#include "ops/families/window.h"
#include "ops/internal.h"

namespace dubito::onnx {
namespace {

/// As [rows, heads, tokens, width], from that or from [rows, tokens, heads * width].
Activation by_head(const Activation& x, Index heads) {
  const Shape shape = x.whole_shape();
  if (shape.size() == 4) return x;
  if (shape.size() != 3 || heads < 1)
    fail("an input of shape {} needs a number of heads.", to_string(shape));
  return x.reshaped({shape[0], shape[1], heads, shape[2] / heads}).transposed({0, 2, 1, 3});
}

Activation with_rank_of(const Activation& by_heads, Index rank) {
  const Shape shape = by_heads.whole_shape();
  return rank == 4 ? by_heads
                   : by_heads.transposed({0, 2, 1, 3})
                         .reshaped({shape[0], shape[2], shape[1] * shape[3]});
}

/// What is added to the scores: 0 where a query may see a key, and minus infinity where not.
Activation attention_bias(const Call& call, Index queries, Index keys, Index past) {
  Budget& budget = call.context.budget;
  const auto barred = [](const Value& condition) { return where_positive(-HUGE_VAL, condition); };
  const ConstantTensor key_places = along(counting(keys), 3, 4);
  Activation bias(Value(0));
  const auto add = [&](const Activation& more) {
    bias = elementwise({bias, more}, budget, [](const Values& x) { return x[0] + x[1]; });
  };
  if (call.has(3)) {
    Activation mask = call.tensor(3).settled();
    if (data_type_of(call.operand(3)) == DataType::truth)
      mask = mask.with(barred(1 - mask.stored()));
    const Index given = mask.shape()[mask.row_axis(-1)];
    if (given < keys) {
      mask =
          mask.resized(padded(mask.stored(), 0, keys - given, mask.stored_axis(mask.rank() - 1)));
      add(elementwise({key_places}, budget, [&](const Values& x) {
        return barred(x[0] + 1 - static_cast<double>(given));
      }));
    }
    add(mask);
  }
  if (call.integer("is_causal", 0) != 0) {
    add(elementwise({key_places, along(counting(queries), 2, 4)}, budget, [&](const Values& x) {
      return barred(x[0] - x[1] - static_cast<double>(past));
    }));
  }
  if (call.has(6)) {
    const Operand lengths =
        with_shape(call.operand(6), {element_count(whole_shape(call.operand(6))), 1, 1, 1});
    add(elementwise({key_places, lengths}, budget,
                    [&](const Values& x) { return barred(x[0] + 1 - x[1]); }));
  }
  return bias;
}

Operand attention(Call& call) {
  Budget& budget = call.context.budget;
  const Activation query = by_head(call.tensor(0), call.integer("q_num_heads", 0));
  std::vector<Operand> present;
  for (const std::size_t input : {1, 2}) {
    const Activation own = by_head(call.tensor(input), call.integer("kv_num_heads", 0));
    present.push_back(call.has(input + 3) ? joined({call.operand(input + 3), own}, 2, budget)
                                          : own);
  }
  const Index heads = query.shape()[query.row_axis(1)];
  const Index shared = whole_shape(present[0])[1];
  if (heads % shared != 0) fail("its {} heads cannot share {}.", heads, shared);
  std::vector<Index> owners = plain_order(heads);
  for (Index& owner : owners) owner /= heads / shared;
  const auto for_each_head = [&](const Operand& x) {
    return tensor_of(selected(x, 1, owners, budget));
  };

  const double scale = call.number("scale", 1 / std::sqrt(static_cast<double>(query.shape()[3])));
  const Activation scores =
      matrix_product_of(query.with(query.stored() * scale),
                        for_each_head(present[0]).transposed({0, 1, 3, 2}), call.context);
  const double cap = call.number("softcap", 0);
  const Activation capped = cap > 0 ? scores.with(cap * tanh(scores.stored() / cap)) : scores;
  const Index keys = scores.shape()[3];
  const Index past = call.has(4) ? whole_shape(call.operand(4)).at(2) : 0;
  budget.spend(keys + scores.shape()[2]);
  const Activation biased =
      elementwise({capped, attention_bias(call, scores.shape()[2], keys, past)}, budget,
                  [](const Values& x) { return x[0] + x[1]; });
  const Activation shares = along_axis(biased, 3, softmax);
  const Activation result = matrix_product_of(shares, for_each_head(present[1]), call.context);
  const std::array stages{scores, capped, biased, shares};
  return call.give({with_rank_of(result, rank_of(call.operand(0))), present[0], present[1],
                    stages.at(axis_among(4, call.integer("qk_matmul_output_mode", 0)))});
}

Operand rotary_embedding(Call& call) {
  Budget& budget = call.context.budget;
  const Activation x = by_head(call.tensor(0), call.integer("num_heads", 0));
  const Index width = x.shape()[x.row_axis(3)];
  const Index turned =
      call.integer("rotary_embedding_dim", 0) > 0 ? call.integer("rotary_embedding_dim", 0) : width;
  if (turned > width || turned % 2 != 0)
    fail("it cannot turn {} of {} features in pairs.", turned, width);
  const auto at_positions = [&](std::size_t input) {
    const Activation cache = call.tensor(input);
    if (!call.has(3)) return unsqueezed(stretch_of(cache, -1, 0, turned / 2, budget), 1);
    if (cache.batch()) fail("its tables must be the same for every row.");
    const Activation found(gather(cache.plain(), call.tensor(3).plain()), call.tensor(3).batch());
    return unsqueezed(stretch_of(found, -1, 0, turned / 2, budget), 1);
  };
  const bool interleaves = call.integer("interleaved", 0) != 0;
  std::array<std::vector<Index>, 2> halves;
  std::vector<Index> back = plain_order(width);
  for (Index k = 0; k < turned; ++k) {
    const Index half = k / (turned / 2);
    back[halves.at(half).emplace_back(interleaves ? 2 * (k % (turned / 2)) + half : k)] = k;
  }
  const std::vector<Operand> operands{selected(x, 3, halves[0], budget),
                                      selected(x, 3, halves[1], budget), at_positions(1),
                                      at_positions(2)};
  const Operand all = joined(
      {elementwise(operands, budget, [](const Values& v) { return v[2] * v[0] - v[3] * v[1]; }),
       elementwise(operands, budget, [](const Values& v) { return v[3] * v[0] + v[2] * v[1]; }),
       stretch_of(x, 3, turned, width - turned, budget)},
      3, budget);
  return with_rank_of(tensor_of(selected(all, 3, back, budget)), rank_of(call.operand(0)));
}

}  // namespace

std::vector<OpSpec> attention_ops() {
  return {
      {"Attention",
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
       attention},
      {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", rotary_embedding}};
}

}  // namespace dubito::onnx
