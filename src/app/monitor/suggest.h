#pragma once

#include "app/predict/predictor.h"

namespace dubito {

/// A row that is worth labelling.
struct Suggestion {
  Index row = 0;
  double uncertainty = 0;             ///< As docs/shift.md defines it.
  std::vector<std::string> copied{};  ///< Its cells of the copied columns.
};

struct Suggestions {
  std::vector<std::string> copied_names;
  std::vector<Suggestion> rows;  ///< The most useful first.
};

/// The most uncertain rows are clustered by the features of the last layer, and each cluster gives
/// one (after Zhdanov 2019). There are fewer than were asked for only if the data has fewer.
Suggestions suggest_rows(const Predictor& predictor, const SuggestCommand& command,
                         const Console& console);

}  // namespace dubito
