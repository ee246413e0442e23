#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

struct TensorFile;

/// Enough to recognise a row that a model was fitted on, at four bytes a row.
struct FittedRows {
  std::vector<std::uint32_t> hashes{};  ///< The low half of each fingerprint: rising and distinct.
  Index rows = 0;

  /// The share of the rows that tie with another by chance. By Good and Turing's estimate, it is
  /// also the chance that a new row matches a fitted one.
  double tie_share = 0;

  static FittedRows of(std::span<const std::uint64_t> fingerprints);

  [[nodiscard]] bool contains(std::uint64_t fingerprint) const;

  /// Whether a row that matches can be taken to be a fitted one.
  [[nodiscard]] bool ties_are_rare() const { return tie_share < 0.01; }

  /// Whether so many matches among `count` rows are significantly more than chance explains.
  [[nodiscard]] bool exceeds_chance(Index matched, Index count) const;
};

void pack_fitted_rows(const FittedRows& fitted, TensorFile& file);

/// Nothing if the file has none. Throws InputError if they are malformed.
std::optional<FittedRows> unpack_fitted_rows(const TensorFile& file);

}  // namespace dubito
