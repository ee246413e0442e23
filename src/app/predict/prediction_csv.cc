#include "app/predict/prediction_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "app/predict/prediction_arrays.h"
#include "core/text.h"
#include "dubito/uncertainty.h"
#include "posterior/conformal.h"
#include "table/cells.h"

namespace dubito {
namespace {

constexpr int usual_digits = 9;

void append_number(std::string& line, double number, int digits = usual_digits) {
  fmt::format_to(std::back_inserter(line), "{:.{}g},", number, digits);
}

void append_flag(std::string& line, std::span<const std::uint8_t> outside_training,
                 std::size_t row) {
  if (!outside_training.empty()) line += outside_training[row] != 0 ? "1," : "0,";
}

void append_novelty(std::string& line, const Predictive& predictive, std::size_t row) {
  if (!predictive.novelty.empty()) append_number(line, predictive.novelty[row]);
}

/// A timestamp that is known to a second needs more digits than a price that is known to a tenth.
int digits_to_resolve(const RegressionPrediction& row) {
  const double needed = 7 + std::ceil(std::log10(std::abs(row.mean) / row.std));
  return needed > usual_digits ? static_cast<int>(std::min(needed, 17.0)) : usual_digits;
}

std::string regression_lines(const PredictionFormat& format, const Predictive& predictive,
                             std::span<const std::uint8_t> outside_training) {
  std::vector<std::vector<RegressionPrediction>> targets;
  std::vector<std::vector<double>> tails;
  for (Index k = 0; k < std::ssize(format.encoding.targets); ++k) {
    targets.push_back(summarise_target(predictive, k, format.level, format.calibration));
    tails.push_back(format.tails.values(predictive, k));
  }
  const Index width = format.tails.tails().size();
  std::string lines;
  for (std::size_t i = 0; i < targets.front().size(); ++i) {
    for (const std::vector<RegressionPrediction>& rows : targets) {
      const int digits = digits_to_resolve(rows[i]);
      for (const auto& column : regression_columns) {
        append_number(lines, rows[i].*column.value, column.is_location ? digits : usual_digits);
      }
    }
    append_flag(lines, outside_training, i);
    append_novelty(lines, predictive, i);
    for (std::size_t k = 0; k < targets.size(); ++k) {
      for (Index j = 0; j < width; ++j) {
        const bool is_quantile = j < std::ssize(format.tails.quantiles);
        append_number(lines, tails[k][i * width + j],
                      is_quantile ? digits_to_resolve(targets[k][i]) : usual_digits);
      }
    }
    lines.back() = '\n';
  }
  return lines;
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
    for (const auto& column : class_columns) append_number(lines, row.*column.value);
    for (const double probability : row.probabilities) append_number(lines, probability);
    append_flag(lines, outside_training, i);
    if (format.calibration != nullptr) {
      const std::vector<Index> set = conformal_set(*format.calibration, mixture, format.level);
      lines += fmt::format("{},{},", set_cell(set, classes), set.size());
    }
    append_novelty(lines, predictive, i);
    lines.back() = '\n';
  }
  return lines;
}

}  // namespace

std::string prediction_header(const PredictionFormat& format) {
  const Encoding& encoding = format.encoding;
  std::string header;
  const auto add = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) header += csv_cell(name) + ',';
  };
  if (encoding.classifies()) {
    add({"prediction"});
    add(column_names(class_columns));
    for (const std::string& name : encoding.classes) add({"p_" + name});
  } else {
    add(for_each_target(column_names(regression_columns), encoding.target_names()));
  }
  if (encoding.kind != Encoding::Kind::images) add({"outside_training"});
  if (encoding.classifies() && format.calibration != nullptr) add({"set", "set_size"});
  if (format.has_novelty) add({"novelty"});
  add(for_each_target(format.tails.names(), encoding.target_names()));
  header.back() = '\n';
  return header;
}

std::string prediction_lines(const PredictionFormat& format, const Predictive& predictive,
                             std::span<const std::uint8_t> outside_training) {
  const auto lines_of = format.encoding.classifies() ? class_lines : regression_lines;
  return lines_of(format, predictive, outside_training);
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
