#pragma once

#include "app/datasets/examples.h"

/// A class for each token or pixel. One that is negative or NaN is unknown, as is 255 among more
/// than two values, and that of a token which is only padding.
namespace dubito {

/// An encoding that so far has only that target, with the classes that occur.
Encoding learn_position_target(const Arrays& arrays);

/// For examples of those rows, the number of each position's class, or NaN.
std::vector<double> position_targets(const Arrays& arrays, const Encoding& encoding,
                                     std::span<const Index> rows, const Examples& examples);

/// For each row and position, whether it is no padding.
std::vector<bool> real_positions(const Encoding& encoding, const Examples& examples);

}  // namespace dubito
