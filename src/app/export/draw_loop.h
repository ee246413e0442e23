#pragma once

#include "app/export/wires.h"
#include "posterior/contents.h"

namespace dubito::exported {

/// The per-row variables of a graph, as [rows, shape...].
using GraphInputs = std::map<std::string, Wire>;

inline Scalar scalar_of(const PosteriorContents& posterior) {
  return posterior.precision() == ElementType::float64 ? Scalar::float64 : Scalar::float32;
}

/// Values of a posterior in double.
struct DrawnValues {
  Wires of_each_draw;  ///< As [draws, rows, shape...].
  Wires of_any_draw;   ///< As [rows, shape...].
};

/// Writes what evaluate_draws computes. The global values of each draw, noise included, are worked
/// out now and stored. What no draw changes runs once, and the rest in a Scan over the draws.
DrawnValues write_draws(const PosteriorContents& posterior, const DrawOptions& options,
                        const GraphInputs& inputs, std::span<const Value> of_each_draw,
                        std::span<const Value> of_any_draw);

}  // namespace dubito::exported
