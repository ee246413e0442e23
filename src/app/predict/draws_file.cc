#include "app/predict/draws_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/replicate.h"
#include "predictive/class_mixture.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/regression_mixture.h"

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

/// Any other family has each draw's mean and standard deviation first, as a normal does.
constexpr Index first_own_parameter = 3;

Tensor stacked_parameters(const Predictive& predictive) {
  const LikelihoodSpec& likelihood = *likelihood_of(predictive);
  const Shape& shape = location_of(predictive)->shape();
  const Index size = element_count(shape);
  const auto constant = [&](double value) { return Tensor(shape, std::vector(size, value)); };
  std::vector<Tensor> columns;
  if (!likelihood.is_symmetric) {
    const Tensor variances = predictive_variances(predictive);
    std::vector<double> deviations(size);
    for (Index i = 0; i < size; ++i) deviations[i] = std::sqrt(variances[i]);
    columns = {predictive_means(predictive), Tensor(shape, std::move(deviations)),
               constant(static_cast<double>(&likelihood - likelihoods().data()))};
  }
  for (const LikelihoodParameter& parameter : layout_of(likelihood, predictive)) {
    if (parameter.usual && likelihood.is_symmetric) continue;
    const auto found = predictive.parameters.find(parameter.name);
    columns.push_back(found != predictive.parameters.end() ? found->second
                                                           : constant(*parameter.usual));
  }

  const Index count = std::ssize(columns);
  std::vector<double> values(size * count);
  for (Index k = 0; k < count; ++k) {
    for (Index i = 0; i < size; ++i) values[i * count + k] = columns[k][i];
  }
  return {concatenated(shape, std::array{count}), std::move(values)};
}

/// The names along the last axis, for a draw of so many numbers. Empty if it is of no likelihood.
std::vector<std::string> names_in(std::span<const double> draw, std::string& family) {
  family = draw.size() == 2 ? "normal" : "student-t";
  if (draw.size() <= first_own_parameter)
    return {parameter_names.begin(), parameter_names.begin() + draw.size()};
  const double number = draw[first_own_parameter - 1];
  if (!(number >= 0 && number < static_cast<double>(likelihoods().size()) &&
        number == std::floor(number)))
    return {};
  const LikelihoodSpec& likelihood = likelihoods()[static_cast<std::size_t>(number)];
  family = likelihood.family;
  std::vector<std::string> names(first_own_parameter);
  std::size_t planned = names.size() + likelihood.parameters.size();
  const auto has_room = [&](const std::string& /*name*/) {
    return (planned += likelihood.numbered.size()) <= draw.size();
  };
  for (const LikelihoodParameter& parameter : likelihood.layout(has_room))
    names.push_back(parameter.name);
  return names.size() == draw.size() && !likelihood.is_symmetric ? names
                                                                 : std::vector<std::string>();
}

Predictive unstacked_parameters(const std::vector<double>& values, const Shape& shape,
                                Index count) {
  Predictive predictive;
  const std::vector<std::string> names =
      names_in(std::span(values).first(count), predictive.family);
  for (Index k = 0; k < count; ++k) {
    if (names[k].empty()) continue;
    std::vector<double> own(element_count(shape));
    for (Index i = 0; i < std::ssize(own); ++i) own[i] = values[i * count + k];
    predictive.parameters[names[k]] = Tensor(shape, std::move(own));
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
  if (task == Task::regression &&
      (axes < 2 || axes > 4 || width_ < 2 || (width_ > 3 && !names_likelihood()))) {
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

bool DrawsReader::names_likelihood() {
  if (file_.shape().size() < 3 || element_count(file_.shape()) == 0) return false;
  const Tensor row = file_.read(1, 0, 1);
  std::vector<double> draw(width_);
  for (Index k = 0; k < width_; ++k) draw[k] = row[k];
  return !names_in(draw, family_).empty();
}

Index DrawsReader::classes() const {
  return task_ == Task::regression ? 0 : std::max<Index>(width_, 2);
}

Index DrawsReader::chunk_rows() const { return divide_up(1 << 20, draws_ * targets_ * width_); }

std::string DrawsReader::description() const {
  std::string what = width_ == 2 ? "a mean and a standard deviation"
                                 : "a Student-t's location, scale and degrees of freedom";
  if (width_ > first_own_parameter)
    what = fmt::format("the parameters of a {} likelihood", family_);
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
  if (width_ > first_own_parameter) {
    if (values[first_own_parameter - 1] ==
        static_cast<double>(&likelihood_named(family_) - likelihoods().data()))
      return;
    fail("{} is not of the {} likelihood, as the first draw is.", place(draw, row), family_);
  }
  for (Index k = 0; k < width_; ++k) {
    if ((k == 0 || values[k] > 0) && (k == 2 || std::isfinite(values[k]))) continue;
    fail("{} has the {} {}, which must be {}.", place(draw, row), parameter_names.at(k), values[k],
         k == 0 ? "finite" : "positive and finite");
  }
}

}  // namespace dubito
