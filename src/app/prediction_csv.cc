#include "app/prediction_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "app/prediction_arrays.h"
#include "core/cells.h"
#include "core/text.h"
#include "dubito/uncertainty.h"
#include "posterior/conformal.h"

namespace dubito {
namespace {

void append_number(std::string& line, double number, int digits = 9) {
  fmt::format_to(std::back_inserter(line), "{:.{}g},", number, digits);
}

void append_flag(std::string& line, std::span<const std::uint8_t> outside_training,
                 std::size_t row) {
  if (!outside_training.empty()) line += outside_training[row] != 0 ? "1," : "0,";
}

/// A timestamp that is known to a second needs more digits than a price that is known to a tenth.
int digits_to_resolve(const RegressionPrediction& row) {
  const double needed = 7 + std::ceil(std::log10(std::abs(row.mean) / row.std));
  return needed > 9 ? static_cast<int>(std::min(needed, 17.0)) : 9;
}

void append_regression(std::string& line, const RegressionPrediction& row) {
  const int digits = digits_to_resolve(row);
  append_number(line, row.mean, digits);
  for (const double spread : {row.std, row.aleatoric_variance, row.epistemic_variance}) {
    append_number(line, spread);
  }
  append_number(line, row.lower, digits);
  append_number(line, row.upper, digits);
}

std::string regression_lines(const std::vector<std::vector<RegressionPrediction>>& targets,
                             std::span<const std::uint8_t> outside_training) {
  std::string lines;
  for (std::size_t i = 0; i < targets.front().size(); ++i) {
    for (const std::vector<RegressionPrediction>& rows : targets) append_regression(lines, rows[i]);
    append_flag(lines, outside_training, i);
    lines.back() = '\n';
  }
  return lines;
}

std::string regression_header(const Encoding& encoding) {
  std::vector<std::string> cells;
  for (const TargetEncoding& target : encoding.targets) {
    const std::string suffix = encoding.targets.size() > 1 ? '_' + target.name : "";
    for (const char* column :
         {"mean", "std", "aleatoric_variance", "epistemic_variance", "lower", "upper"}) {
      cells.push_back(csv_cell(column + suffix));
    }
  }
  return fmt::format("{}", fmt::join(cells, ","));
}

/// As "cat|dog". Within a name, a bar or a backslash goes behind a backslash.
std::string set_cell(const std::vector<Index>& set, const std::vector<std::string>& classes) {
  std::string text;
  for (const Index member : set) {
    if (member != set.front()) text += '|';
    for (const char letter : classes.at(member)) {
      if (letter == '|' || letter == '\\') text += '\\';
      text += letter;
    }
  }
  return csv_cell(text);
}

std::string class_lines(const PredictionFormat& format, const Predictive& predictive,
                        std::span<const std::uint8_t> outside_training) {
  const std::vector<std::string>& classes = format.encoding.classes;
  ClassMixture mixture(predictive);
  std::string lines;
  for (Index i = 0; i < mixture.rows(); ++i) {
    mixture.select(i);
    const ClassPrediction row = mixture.summary();
    lines += csv_cell(classes.at(row.prediction)) + ',';
    for (const double measure : {row.confidence, row.entropy, row.expected_entropy,
                                 row.mutual_information, row.aleatoric, row.epistemic}) {
      append_number(lines, measure);
    }
    for (const double probability : row.probabilities) append_number(lines, probability);
    append_flag(lines, outside_training, i);
    if (format.calibration != nullptr) {
      const std::vector<Index> set = conformal_set(*format.calibration, mixture, format.level);
      lines += fmt::format("{},{},", set_cell(set, classes), set.size());
    }
    lines.back() = '\n';
  }
  return lines;
}

}  // namespace

std::string prediction_header(const PredictionFormat& format) {
  const Encoding& encoding = format.encoding;
  std::string header =
      encoding.classifies()
          ? "prediction,confidence,entropy,expected_entropy,mutual_information,aleatoric,epistemic"
          : regression_header(encoding);
  for (const std::string& name : encoding.classes) {
    header += fmt::format(",{}", csv_cell(fmt::format("p_{}", name)));
  }
  if (encoding.kind != Encoding::Kind::images) header += ",outside_training";
  if (encoding.classifies() && format.calibration != nullptr) header += ",set,set_size";
  return header + '\n';
}

std::string prediction_lines(const PredictionFormat& format, const Predictive& predictive,
                             std::span<const std::uint8_t> outside_training) {
  if (format.encoding.classifies()) return class_lines(format, predictive, outside_training);
  std::vector<std::vector<RegressionPrediction>> targets;
  for (Index k = 0; k < std::ssize(format.encoding.targets); ++k) {
    targets.push_back(summarise_target(predictive, k, format.level, format.calibration));
  }
  return regression_lines(targets, outside_training);
}

std::string csv_cell(std::string_view text) {
  // A number, or a sign alone, is a common class name and no formula.
  const bool is_formula =
      text.size() > 1 && trimmed(text).find_first_of("=+-@") == 0 && !parse_number(text);
  std::string cell = fmt::format("{}{}", is_formula ? "'" : "", printable(text));
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted(1, '"');
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace dubito
