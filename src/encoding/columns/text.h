#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "encoding/encoding.h"

/// Free text, which linear models of its hashed n-grams reduce to a few scores. Its arrays are the
/// rising hashes "ngrams", and their "weights" as [folds, ngrams, scores] in thousandths.
/// "limits" has each score's least and greatest, since a text that is clearer than any in training
/// is no strange one.
namespace dubito {

/// A text is scored by the model of its own fold, which was fitted without that fold's texts. So a
/// training row is scored just as a new one is.
inline constexpr Index text_folds = 5;
inline constexpr Index most_text_scores = 256;

struct HashedText {
  /// Of its words, its pairs of words and its rough length, in any case. Rising and distinct.
  std::vector<std::uint32_t> ngrams{};
  Index fold = 0;
  double dither = 0;  ///< Within half a thousandth, so that distinct texts never pass for copies.

  explicit HashedText(std::string_view text);
};

/// A cell's value: its strongest scores, packed into one whole number.
double text_value(const ColumnEncoding& column, std::string_view text);

}  // namespace dubito
