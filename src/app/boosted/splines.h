#pragma once

#include <span>
#include <vector>

#include "app/boosted/residuals.h"
#include "app/datasets/training_set.h"
#include "dubito/value.h"
#include "encoding/encoding.h"

namespace dubito {

/// Piecewise-linear functions of a number, whose values at the knots are learnt.
struct Spline {
  static constexpr Index functions = 4;

  std::string name;  ///< Of its column and its array of knots.
  const ColumnEncoding* column = nullptr;
  Index feature = 0;
  std::span<const double> knots{};  ///< Rising values of that feature.
};

/// Gives knots to the numbers that have the largest shares of `gains`, which has one for each
/// feature, if the residuals vary along them. They are stored among their columns' arrays.
void place_knots(Encoding& encoding, const TrainingSet& set, std::span<const double> gains,
                 const Residuals& residuals);

/// They refer to the encoding.
std::vector<Spline> splines_of(const Encoding& encoding);

/// Where the features `x` lie among the knots of all the splines, end to end, as [splines].
Value places_among_knots(std::span<const Spline> splines, const Value& x);

}  // namespace dubito
