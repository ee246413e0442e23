#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "encoding/encoding.h"

/// Free text, which linear models of its hashed n-grams reduce to a few scores. Its arrays are the
/// rising hashes "ngrams", and their "weights" as [folds, ngrams, scores] in thousandths.
namespace dubito {

/// A text is scored by the model of its own fold, which was fitted without that fold's texts. So a
/// training row is scored just as a new one is.
inline constexpr Index text_folds = 5;
inline constexpr Index most_text_scores = 64;

struct HashedText {
  /// Of its words, its pairs of words and its rough length, in any case. Rising and distinct.
  std::vector<std::uint32_t> ngrams{};
  Index fold = 0;

  explicit HashedText(std::string_view text);
};

/// A cell's value: its strongest scores, packed into one whole number.
double text_value(const ColumnEncoding& column, std::string_view text);

}  // namespace dubito
