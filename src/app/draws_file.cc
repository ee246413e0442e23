#include "app/draws_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/class_mixture.h"

namespace dubito {
namespace {

constexpr std::array parameter_names{"location", "scale", "degrees_of_freedom"};

Tensor probabilities_of(const Predictive& predictive) {
  ClassMixture mixture(predictive);
  std::vector<double> values;
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    for (const double log_p : mixture.log_probabilities_by_draw())
      values.push_back(std::exp(log_p));
  }
  return {predictive.parameters.at("logits").shape(), std::move(values)};
}

Tensor stacked_parameters(const Predictive& predictive) {
  const Tensor& location = predictive.parameters.at("location");
  const Index count = std::ssize(predictive.parameters);
  std::vector<double> values(location.size() * count);
  for (Index k = 0; k < count; ++k) {
    const Tensor& parameter = predictive.parameters.at(parameter_names.at(k));
    for (Index i = 0, size = location.size(); i < size; ++i) values[i * count + k] = parameter[i];
  }
  return {concatenated(location.shape(), std::array{count}), std::move(values)};
}

Predictive unstacked_parameters(const std::vector<double>& values, const Shape& shape,
                                Index count) {
  Predictive predictive{.family = count == 2 ? "normal" : "student-t", .parameters = {}};
  for (Index k = 0; k < count; ++k) {
    std::vector<double> own(element_count(shape));
    for (Index i = 0; i < std::ssize(own); ++i) own[i] = values[i * count + k];
    predictive.parameters[parameter_names.at(k)] = Tensor(shape, std::move(own));
  }
  return predictive;
}

}  // namespace

void DrawsWriter::add(const Predictive& predictive) {
  file_.add(predictive.family == "categorical" ? probabilities_of(predictive)
                                               : stacked_parameters(predictive));
}

DrawsReader::DrawsReader(NpyReader file, Task task, bool logits)
    : file_(std::move(file)), task_(task), logits_(logits) {
  const Shape& shape = file_.shape();
  const std::size_t axes = shape.size();
  if (axes > 1) width_ = shape.back();
  if (task == Task::classification && (axes < 1 || axes > 3)) {
    fail("{} has shape {}, but must be [draws, rows, classes] or [rows, classes].", file_.name(),
         to_string(shape));
  }
  if (task == Task::regression && (axes < 2 || axes > 4 || width_ < 2 || width_ > 3)) {
    fail(
        "{} has shape {}, but must be [draws, rows, 2] or [rows, 2]: each mean and standard "
        "deviation.",
        file_.name(), to_string(shape));
  }
  if (element_count(shape) == 0)
    fail("{} is empty: its shape is {}.", file_.name(), to_string(shape));
  if (axes >= 3) {
    row_axis_ = 1;
    draws_ = shape[0];
  }
  if (axes == 4) targets_ = shape[2];
}

Index DrawsReader::classes() const {
  return task_ == Task::regression ? 0 : std::max<Index>(width_, 2);
}

Index DrawsReader::chunk_rows() const { return divide_up(1 << 20, draws_ * targets_ * width_); }

std::string DrawsReader::description() const {
  std::string what = width_ == 2 ? "a mean and a standard deviation"
                                 : "a Student-t's location, scale and degrees of freedom";
  if (task_ == Task::classification) {
    what = fmt::format("{} of {}", logits_ ? "logits" : "probabilities",
                       width_ == 1 ? "class 1" : counted(width_, "class"));
  }
  return fmt::format("{} of {}: {}", counted(draws_, "draw"), counted(rows(), "row"), what);
}

Predictive DrawsReader::read(Index first, Index count) {
  const Tensor slab = file_.read(row_axis_, first, count);
  std::vector<double> all;
  std::vector<double> values(width_);
  for (Index row = 0; row < count; ++row) {
    for (Index part = 0; part < draws_ * targets_; ++part) {
      const Index draw = part / targets_;
      const Index start = ((draw * count + row) * targets_ + part % targets_) * width_;
      for (Index k = 0; k < width_; ++k) values[k] = slab[start + k];
      if (task_ == Task::classification) {
        append_logits(values, draw, first + row, all);
      } else {
        check_parameters(values, draw, first + row);
        all.insert(all.end(), values.begin(), values.end());
      }
    }
  }
  if (task_ == Task::classification) {
    return {"categorical", {{"logits", Tensor({count, draws_, classes()}, std::move(all))}}};
  }
  return unstacked_parameters(
      all, targets_ > 1 ? Shape{count, draws_, targets_} : Shape{count, draws_}, width_);
}

std::string DrawsReader::place(Index draw, Index row) const {
  return row_axis_ == 0 ? fmt::format("{}[{}]", file_.name(), row)
                        : fmt::format("{}[{}, {}]", file_.name(), draw, row);
}

void DrawsReader::append_logits(std::span<const double> values, Index draw, Index row,
                                std::vector<double>& logits) {
  constexpr double tolerance = 0.02;  // Enough for float16, or for two decimals of a few classes.
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const auto [least, greatest] = std::ranges::minmax(values);
  if (std::isnan(sum) || greatest == INFINITY || (width_ > 1 && greatest == -INFINITY)) {
    fail("{} holds {}.", place(draw, row), std::isnan(sum) ? "NaN" : "an infinity");
  }
  const bool in_range = least >= 0 && greatest <= (width_ == 1 ? 1 : 1 + tolerance);
  const bool are_probabilities = in_range && (width_ == 1 || std::abs(sum - 1) <= tolerance);
  all_probabilities_ = all_probabilities_ && are_probabilities;
  if (!logits_ && !are_probabilities) {
    fail(
        "{} {}, so these are not probabilities of classes along the last axis. For logits pass "
        "--logits, and for a regression --task regression.",
        place(draw, row),
        in_range ? fmt::format("adds up to {:.4g}", sum)
                 : fmt::format("holds {:.4g}", least < 0 ? least : greatest));
  }
  if (width_ == 1) logits.push_back(logits_ ? 0 : std::log1p(-sum));
  for (const double value : values) logits.push_back(logits_ ? value : std::log(value));
}

void DrawsReader::check_parameters(std::span<const double> values, Index draw, Index row) const {
  for (Index k = 0; k < width_; ++k) {
    if ((k == 0 || values[k] > 0) && (k == 2 || std::isfinite(values[k]))) continue;
    fail("{} has the {} {}, which must be {}.", place(draw, row), parameter_names.at(k), values[k],
         k == 0 ? "finite" : "positive and finite");
  }
}

}  // namespace dubito
