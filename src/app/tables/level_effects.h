#pragma once

#include <map>

#include "app/tables/cell_values.h"
#include "app/tables/responses.h"

namespace dubito {

/// The effects of many-levelled categories, as an additive model of all the columns has them.
///
/// A training row's own target must not reach its features, or the network would trust them too
/// much. So each row gets the effects that the other folds give.
struct LevelEffects {
  static constexpr Index folds = 10;

  Index width = 0;  ///< An effect for each response, and then their standard error.
  /// By column: [levels, width] without each fold, and lastly from all the rows.
  std::map<Index, std::vector<std::vector<float>>> tables{};
};

/// For the columns of the kind "effects". `fold_of` has an entry for each row.
LevelEffects learn_level_effects(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                 const Responses& responses, std::span<const Index> fold_of);

}  // namespace dubito
