#pragma once

#include "app/export/wires.h"
#include "graph/node.h"

namespace dubito::exported {

/// ONNX for a per-row node, given that for its inputs. A per-row value has the rows as its first
/// axis, and a global one has just its own shape. Throws InputError for an op that ONNX lacks.
Wire translate(const Node& node, const Wires& inputs);

/// A forest node, by walking all of its trees at once.
Wire translate_forest(const Node& node, const Wires& inputs);

/// The graph with its triangular solves as products, where all rows share the triangle.
std::vector<Value> without_solves(std::span<const Value> roots);

}  // namespace dubito::exported
