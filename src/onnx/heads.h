#pragma once

#include "onnx/network.h"

/// Giving an imported network a last layer for another task.
namespace dubito::onnx {

/// What its last layer reads, or its output if it ends in none, as a backbone does. The features
/// are along the last axis.
Value features_of(const Network& network);

/// Drops the layers that `features` do not use, and ends the network in a dense layer on them that
/// has yet to be learnt.
void replace_head(Network& network, const Value& features, Index outputs);

}  // namespace dubito::onnx
