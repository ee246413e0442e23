#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "encoding/encoding.h"
#include "table/table.h"

namespace dubito {

inline bool is_whole(double number) { return number == std::floor(number); }

struct LeftOutColumn {
  std::string name;
  std::string reason;
};

/// An encoding, and what its user should hear about how it came to be.
struct LearnedEncoding {
  Encoding encoding{};
  std::vector<LeftOutColumn> left_out{};
  std::vector<std::string> warnings{};
};

/// What a user says about the inputs, by their positions from 0 in the table.
struct ColumnChoices {
  std::vector<Index> dropped{};
  std::vector<Index> numbers{};
  std::vector<Index> categories{};
  bool match_case = false;   ///< Keeps apart categories that differ only in case or spaces.
  bool by_position = false;  ///< The network counts its columns, so constant numbers must stay.
  bool marks_gaps = false;   ///< The table says which cells are missing, so "NA" may be a category.

  /// Completes the columns of free text, from the training rows. Without it they are left out.
  void (*learn_texts)(LearnedEncoding&, const Table&, std::span<const Index>) = nullptr;
};

/// Completes what learn_target began. The whole table decides what kind each column is, but only
/// the training `rows` give the statistics, so that held-out rows stay unseen.
LearnedEncoding learn_columns(Encoding encoding, const Table& table, std::span<const Index> rows,
                              const ColumnChoices& choices = {});

/// Sets the scaling of each target of a regression, from the training `rows`.
void learn_target_scalings(Encoding& encoding, const Table& table, std::span<const Index> rows);

/// The encoding of a column whose training rows hold `values`, and perhaps gaps besides.
ColumnEncoding number_column(std::string name, std::vector<double> values, bool has_gaps);

/// The mean and standard deviation once 1% of the values, rounded up, is winsorised at each end;
/// the plain ones if that leaves a constant. A constant gets the scale 1.
Scaling winsorised_scaling(std::span<const double> values);

}  // namespace dubito
