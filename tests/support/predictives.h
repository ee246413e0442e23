#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "dubito/predictive.h"

/// Small predictives, written out by hand.
namespace dubito {

inline constexpr double infinite = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline Tensor vector_of(const std::vector<double>& values) {
  return {{std::ssize(values)}, values};
}

/// `shape` is [rows, draws, classes].
inline Predictive from_logits(const Shape& shape, const std::vector<double>& logits) {
  return {"categorical", {{"logits", Tensor(shape, logits)}}};
}

inline Predictive from_probabilities(const Shape& shape, std::vector<double> probabilities) {
  for (double& value : probabilities) value = std::log(value);
  return from_logits(shape, probabilities);
}

struct RegressionDraw {
  double location = 0;
  double scale = 1;
  double degrees_of_freedom = infinite;
};

/// A Student-t predictive with as many draws in each row as the first has.
inline Predictive student_t_rows(const std::vector<std::vector<RegressionDraw>>& rows) {
  const auto gather = [&rows](double RegressionDraw::*field) {
    std::vector<double> values;
    for (const auto& row : rows) {
      for (const RegressionDraw& draw : row) values.push_back(draw.*field);
    }
    return Tensor({std::ssize(rows), std::ssize(rows.front())}, values);
  };
  return {"student-t",
          {{"location", gather(&RegressionDraw::location)},
           {"scale", gather(&RegressionDraw::scale)},
           {"degrees_of_freedom", gather(&RegressionDraw::degrees_of_freedom)}}};
}

inline Predictive student_t_row(const std::vector<RegressionDraw>& draws) {
  return student_t_rows(std::vector<std::vector<RegressionDraw>>(1, draws));
}

inline Predictive normal_row(const std::vector<RegressionDraw>& draws) {
  Predictive predictive = student_t_row(draws);
  predictive.family = "normal";
  predictive.parameters.erase("degrees_of_freedom");
  return predictive;
}

}  // namespace dubito
