#pragma once

#include <string_view>
#include <vector>

#include "graph/op.h"

/// The ops that a model file may name. Their names and attributes are part of its format. Fused
/// ops and those of gradients are never stored, and so are free to change.
namespace dubito {

std::vector<const Op*> unary_ops();
std::vector<const Op*> binary_ops();
std::vector<const Op*> reduction_ops();
std::vector<const Op*> view_ops();
std::vector<const Op*> broadcast_ops();
std::vector<const Op*> axis_ops();
std::vector<const Op*> permutation_ops();
std::vector<const Op*> choice_ops();
std::vector<const Op*> matrix_ops();
std::vector<const Op*> pointwise_ops();
std::vector<const Op*> law_ops();
std::vector<const Op*> gather_ops();
std::vector<const Op*> dense_ops();
std::vector<const Op*> conv_ops();
std::vector<const Op*> pool_ops();
std::vector<const Op*> noise_ops();
std::vector<const Op*> forest_ops();
std::vector<const Op*> interpolation_ops();
std::vector<const Op*> loop_ops();

const std::vector<const Op*>& stored_ops();

/// Null if no stored op has that name.
const Op* find_op(std::string_view name);

}  // namespace dubito
