#include "app/predict/prediction_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "app/predict/prediction_arrays.h"
#include "dubito/uncertainty.h"
#include "posterior/conformal.h"
#include "predictive/copula.h"

namespace dubito {
namespace {

/// A timestamp that is known to a second needs more digits than a price that is known to a tenth.
int digits_to_resolve(const RegressionPrediction& row) {
  constexpr int usual = ResultColumn::usual_digits;
  const double needed = 7 + std::ceil(std::log10(std::abs(row.mean) / row.std));
  return needed > usual ? static_cast<int>(std::min(needed, 17.0)) : usual;
}

/// As "cat|dog". Within a name, a bar or a backslash goes behind a backslash.
std::string set_text(const std::vector<Index>& set, const std::vector<std::string>& classes) {
  std::string text;
  for (const Index member : set) {
    if (member != set.front()) text += '|';
    for (const char letter : classes.at(member)) {
      if (letter == '|' || letter == '\\') text += '\\';
      text += letter;
    }
  }
  return text;
}

class PredictionTable {
 public:
  PredictionTable(const PredictionFormat& format, const PredictedRows& rows)
      : format_(format),
        encoding_(format.encoding),
        given_(rows),
        rows_(rows.predictive != nullptr ? rows.predictive->parameters.begin()->second.shape()[0]
                                         : 0),
        digits_(encoding_.targets.size()) {}

  ResultTable build() && {
    encoding_.classifies() ? add_classes() : add_targets();
    if (format_.has_novelty) add("novelty", [&](Index i) { return given_.predictive->novelty[i]; });
    add_tails();
    if (format_.has_correlation) add_joint();
    const Index width = std::ssize(format_.explanations);
    for (Index j = 0; j < targets() * width; ++j) {
      add(of_target(format_.explanations[j % width], j / width), [&](Index i) {
        return given_.explanations[i * targets() * width + j];
      }).digits = digits_[j / width];
    }
    return std::move(table_);
  }

 private:
  [[nodiscard]] Index targets() const { return std::ssize(encoding_.targets); }

  [[nodiscard]] std::string of_target(const std::string& name, Index k) const {
    return targets() > 1 ? name + '_' + encoding_.targets[k].name : name;
  }

  template <class CellOf>
  ResultColumn& add(std::string name, const CellOf& cell_of) {
    std::vector<decltype(cell_of(0))> cells(rows_);
    for (Index i = 0; i < rows_; ++i) cells[i] = cell_of(i);
    return table_.emplace_back(ResultColumn{{std::move(name), std::move(cells)}});
  }

  void add_outside_training() {
    if (!encoding_.has_columns()) return;
    add("outside_training", [&](Index i) { return std::int64_t{given_.outside_training[i]}; });
  }

  void add_classes() {
    const std::vector<std::string>& classes = encoding_.classes;
    std::vector<ClassPrediction> rows;
    std::vector<std::vector<Index>> sets;
    ClassMixture mixture = rows_ > 0 ? ClassMixture(*given_.predictive) : ClassMixture();
    for (Index i = 0; i < rows_; ++i) {
      mixture.select(i);
      rows.push_back(mixture.summary());
      if (format_.calibration != nullptr)
        sets.push_back(conformal_set(*format_.calibration, mixture, format_.level));
    }
    add("prediction", [&](Index i) { return classes.at(rows[i].prediction); });
    for (const auto& column : class_columns)
      add(column.name, [&](Index i) { return rows[i].*column.value; });
    for (std::size_t k = 0; k < classes.size(); ++k)
      add("p_" + classes[k], [&](Index i) { return rows[i].probabilities[k]; });
    add_outside_training();
    if (format_.calibration == nullptr) return;
    add("set", [&](Index i) { return set_text(sets[i], classes); });
    add("set_size", [&](Index i) { return std::int64_t{std::ssize(sets[i])}; });
  }

  void add_targets() {
    for (Index k = 0; k < targets(); ++k) {
      std::vector<RegressionPrediction> rows;
      if (rows_ > 0)
        rows = summarise_target(*given_.predictive, k, format_.level, format_.calibration);
      std::ranges::transform(rows, std::back_inserter(digits_[k]), digits_to_resolve);
      for (const auto& column : regression_columns) {
        add(of_target(column.name, k), [&](Index i) { return rows[i].*column.value; });
        if (column.is_location) table_.back().digits = digits_[k];
      }
    }
    add_outside_training();
  }

  void add_tails() {
    const std::vector<std::string> names = format_.tails.names();
    for (Index k = 0; k < targets(); ++k) {
      std::vector<double> values;
      if (rows_ > 0) values = format_.tails.values(*given_.predictive, k);
      for (std::size_t j = 0; j < names.size(); ++j) {
        add(of_target(names[j], k), [&](Index i) { return values[i * names.size() + j]; });
        if (j < format_.tails.quantiles.size()) table_.back().digits = digits_[k];
      }
    }
  }

  void add_joint() {
    constexpr Index most_paired = 8;
    std::vector<JointPrediction> rows;
    if (rows_ > 0) rows = joint_predictions(*given_.predictive, format_.level);
    for (Index k = 0; k < targets(); ++k) {
      add(of_target("joint_lower", k), [&](Index i) { return rows[i].box[k].lower; }).digits =
          digits_[k];
      add(of_target("joint_upper", k), [&](Index i) { return rows[i].box[k].upper; }).digits =
          digits_[k];
    }
    for (Index k = 0; k < targets() && targets() <= most_paired; ++k) {
      for (Index l = k + 1; l < targets(); ++l) {
        add(of_target(of_target("correlation", k), l),
            [&](Index i) { return rows[i].correlation[k * targets() + l]; });
      }
    }
  }

  const PredictionFormat& format_;
  const Encoding& encoding_;
  const PredictedRows& given_;
  Index rows_;
  std::vector<std::vector<int>> digits_;  ///< For each target of a regression, and each row.
  ResultTable table_;
};

}  // namespace

ResultTable prediction_table(const PredictionFormat& format, const PredictedRows& rows) {
  return PredictionTable(format, rows).build();
}

}  // namespace dubito
