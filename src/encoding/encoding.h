#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/predictive.h"
#include "dubito/tensor.h"
#include "encoding/named_inputs.h"
#include "predictive/target_encoding.h"

namespace dubito {

/// How one column of a table becomes features: those of its kind's ColumnEncoder, and then the
/// indicator of a missing cell if there is one.
struct ColumnEncoding {
  enum class Kind { number, category, calendar, effects, label, exposure, raw, text };

  /// What a cell that stands for a number holds: the number; 1 or 0, also as yes or no; a date,
  /// for its days since 1970; or a time of day, for its hours.
  enum class Format { plain, truth, date, time };

  std::string name;
  Kind kind = Kind::number;
  bool missing_indicator = false;  ///< Set if the training rows had missing cells.

  // For numbers, in the column's own units.
  Scaling scaling{};
  double median = 0;  ///< Stands in for a missing cell.
  double lowest = 0;
  double highest = 0;

  std::vector<std::string> categories{};
  Format format = Format::plain;  ///< For numbers.
  std::string unit{};             ///< Of amounts, as table/amounts.h has it; else empty.

  std::map<std::string, std::vector<double>> arrays{};  ///< Whatever else its kind needs.
  bool has_few_gaps = false;  ///< Too few to learn from, so that a missing cell is imputed.
  bool expects_new = false;   ///< New categories are usual, and no sign of a strange row.
  bool is_optional = false;   ///< New rows need not have the column at all.

  [[nodiscard]] const std::vector<double>& array(
      const std::string& key) const;  ///< Or an empty one.
  [[nodiscard]] bool reads_categories() const;
  [[nodiscard]] bool is_text() const { return kind == Kind::text; }
  [[nodiscard]] bool is_quantity() const { return !reads_categories() && !is_text(); }
  [[nodiscard]] Index feature_count() const;
  bool operator==(const ColumnEncoding&) const = default;
};

/// Things that were each measured in several rows, and have a random effect.
struct Units {
  std::vector<Index> columns{};  ///< Whose values give a row's key. With none, every row is new.
  std::vector<std::uint64_t> keys{};  ///< Of each fitted unit, in the order of the effects.

  bool operator==(const Units&) const = default;
};

/// What makes a row lie outside the training data, besides a new category or a new gap.
struct OutsideLimits {
  double margin = 0;  ///< How far past its range a number may be, as a share of that range.

  std::vector<Index> columns{};    ///< The numbers that are judged together, once standardised.
  std::vector<double> cholesky{};  ///< Of their second moments: the lower triangle, by lines.
  std::vector<double> centres{};   ///< [clusters, columns]
  // Squared distances.
  double most_mahalanobis = 0;
  double most_from_centre = 0;

  bool operator==(const OutsideLimits&) const = default;
};

/// How a user's table, images, sequences or named arrays become the graph's inputs and its target.
struct Encoding {
  enum class Kind { table, images, sequences, arrays };

  static constexpr const char* target_site = "target";
  static constexpr const char* length_input = "length";  ///< The second input of sequences.
  /// In fitting a class for each position: 1 where it is known, and else 0.
  static constexpr const char* known_input = "target.known";

  Kind kind = Kind::table;
  std::vector<ColumnEncoding> columns{};  ///< Of a row or a step, in the order of their features.
  std::vector<std::string> missing{};     ///< Spellings of a missing cell beyond the usual ones.
  Index steps = 0;                        ///< The length to which sequences are padded.
  Shape image_shape{};                    ///< [height, width, channels]
  Scaling pixel_scaling{};                ///< The graph applies it, so that pixels can stay bytes.

  std::vector<TargetEncoding> targets{};  ///< Only a regression has several.
  std::vector<std::string> classes{};     ///< Empty for regression.

  /// Every named column of the training table in order, by which a file with no header is read.
  std::vector<std::string> layout{};

  // Of a table.
  bool imputes = false;  ///< The graph fills in the features that are marked as unknown.
  std::string time{};    ///< The column that orders the rows, if the user named one.
  /// The columns that each flag of the fit named, such as "--drop".
  std::map<std::string, std::vector<std::string>> flags{};
  Units units{};
  OutsideLimits limits{};

  std::vector<NamedInput> inputs{};  ///< Of named arrays.
  std::string tokenizer{};           ///< What makes those of text, as a tokenizer.json.
  /// If positive, a picture keeps its proportions, and only its centre is seen: this share of its
  /// shorter side.
  double crop = 0;
  /// If a row has many classes, their shape: [tokens], [height, width], or [labels], each of which
  /// is then a target, with the classes 0 and 1.
  Shape label_shape{};

  [[nodiscard]] bool classifies() const { return !classes.empty(); }
  [[nodiscard]] bool has_many_classes() const { return !label_shape.empty(); }
  [[nodiscard]] bool has_labels() const { return has_many_classes() && targets.size() > 1; }
  [[nodiscard]] bool has_positions() const { return has_many_classes() && targets.size() == 1; }
  /// Whether it can tell a row that lies outside the training data.
  [[nodiscard]] bool has_columns() const { return kind == Kind::table || kind == Kind::sequences; }
  [[nodiscard]] std::vector<std::string> target_names() const;

  /// The name of the graph's main input, and the shape of one row of it.
  [[nodiscard]] std::string input_name() const;
  [[nodiscard]] Shape input_shape() const;

  /// The features that the columns give. The logarithm of any exposure follows them, and then the
  /// number of the row's unit, if there are units.
  [[nodiscard]] Index column_features() const;
  [[nodiscard]] bool has_exposure() const;

  /// Whether a column is a date or the time, of which new rows will have new values.
  [[nodiscard]] bool is_expected_to_move(Index column) const {
    return columns[column].format == ColumnEncoding::Format::date || columns[column].name == time;
  }

  /// A scalar, [targets] if there are several, or the label shape.
  [[nodiscard]] Shape target_shape() const;

  bool operator==(const Encoding&) const = default;
};

/// One JSON object, as docs/file-format.md specifies it. Numbers survive exactly.
std::string encoding_to_json(const Encoding& encoding);

/// Throws InputError for anything malformed or inconsistent.
Encoding encoding_from_json(std::string_view json);

/// Undoes the targets' scaling, in double, and adds the constants that the likelihood reads.
/// Classification is unchanged.
Predictive in_target_units(const Encoding& encoding, Predictive predictive);

}  // namespace dubito
