#pragma once

#include <string>
#include <vector>

#include "dubito/value.h"
#include "encoding/encoding.h"

namespace dubito {

struct TensorFile;

/// How one quantity was spread over rows like those of training.
struct Profile {
  std::string name;
  bool has_levels = false;

  /// Rising. Numbers fall in the bins between and beyond these. With levels, each is a bin of its
  /// own, and one more holds all others.
  std::vector<double> edges{};
  std::vector<double> shares{};  ///< Of each bin, and last of the missing values.
  double rows = 0;
  double design_effect = 1;  ///< How many rows say as much as one independent row.

  [[nodiscard]] std::size_t bin_of(double value) const;
};

/// What a model knows of which rows are ordinary, as docs/shift.md describes.
struct Novelty {
  // Per-row scalars, the same in every draw.
  Value share;            ///< Of the training rows, those that are less unusual.
  Value log_temperature;  ///< By which a classifier's probabilities are flattened. Ordinarily 0.

  /// The final temperature, or the stretch of each target. Empty if no rows were set aside for it.
  std::vector<double> factors{};

  /// Of `share`, and then of each column of a table, or else of each target's prediction.
  std::vector<Profile> profiles{};
};

/// All but the values, which are part of the graph.
void pack_novelty(const Novelty& novelty, TensorFile& file);

/// Completes a novelty that has its values. Throws InputError unless it suits such a model.
void unpack_novelty(const TensorFile& file, const Encoding& encoding, Novelty& novelty);

}  // namespace dubito
