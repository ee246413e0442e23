#pragma once

#include <span>
#include <vector>

#include "encoding/encoding.h"

namespace dubito {

/// These fill the features of a cell that the model knows nothing of, for its graph to impute: a
/// missing one, and a new category or unit. No real feature comes near them.
inline constexpr double unknown_feature = -1e4;
inline constexpr double new_feature = -2e4;

/// The key of the unit that a row of values belongs to.
std::uint64_t unit_key(std::span<const Index> columns, std::span<const double> values);

/// How far a row's standardised numbers lie from the training rows, by both of OutsideLimits's
/// measures.
struct OutsideDistances {
  double mahalanobis = 0;
  double from_centre = 0;
};

/// `numbers` are those of OutsideLimits::columns. It overwrites them.
OutsideDistances outside_distances(const OutsideLimits& limits, std::span<double> numbers);

/// Turns the values of a row, or of a step, into its features. It allocates only when it is made.
class RowFeatures {
 public:
  /// In fitting, a missing number is its median and a missing category is zeros.
  enum class Use { fitting, predicting };

  /// The encoding must outlive it.
  explicit RowFeatures(const Encoding& encoding, Use use = Use::predicting);

  [[nodiscard]] Index width() const { return width_; }

  /// Takes a value for each column, as CellReader gives them. Throws InputError for an exposure
  /// that is not positive.
  void encode(std::span<const double> values, double* features);

  /// Whether the row that was last encoded, of these values, lies outside the training data.
  bool lies_outside(std::span<const double> values);

  /// The columns whose cells put the last row outside. With none, their combination did.
  [[nodiscard]] std::span<const Index> unfamiliar() const { return unfamiliar_; }

 private:
  bool encode_cell(Index input, double value, double* features) const;

  const Encoding& encoding_;
  bool marks_unknown_;
  std::vector<Index> counts_;
  Index width_ = 0;
  std::vector<std::pair<std::uint64_t, Index>> units_;  ///< Each one's key and number, in order.
  std::vector<Index> unfamiliar_;
  std::vector<double> numbers_;
};

}  // namespace dubito
