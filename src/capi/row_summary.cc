#include "capi/row_summary.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"

namespace dubito {
namespace {

bool flags_rows(const Encoding* encoding) { return encoding != nullptr && encoding->has_columns(); }

template <class T>
const T* pointer_to(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

Index width_of(const PosteriorContents& posterior) {
  return element_count(summarised_values(posterior).front().shape());
}

/// A hand-written model's classes and targets have only their numbers.
std::vector<std::string> names_of(const PosteriorContents& posterior) {
  if (const auto& encoding = posterior.encoding) {
    return encoding->classifies() ? encoding->classes : encoding->target_names();
  }
  std::vector<std::string> names(width_of(posterior));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  return names;
}

}  // namespace

std::vector<Value> summarised_values(const PosteriorContents& posterior) {
  if (!posterior.outcome) fail("the model observed no site row by row, so it predicts nothing.");
  if (const auto& encoding = posterior.encoding; encoding && encoding->has_many_classes()) {
    fail(
        "the C runtime serves one class for a row, but this model gives one for each {}. Use "
        "dubito predict, or the Python package.",
        encoding->has_labels() ? "of several labels" : "token or pixel");
  }
  const auto& [site, family, parameters] = *posterior.outcome;
  std::vector<std::string> names;
  if (family == "categorical") {
    names = {"logits"};
  } else if (const LikelihoodSpec* likelihood = likelihood_of(*posterior.outcome)) {
    for (const LikelihoodParameter& parameter : layout_of(*likelihood, *posterior.outcome)) {
      if (!parameter.usual) names.push_back(parameter.name);
    }
  } else {
    fail(
        "the C runtime serves categorical, normal and student-t outcomes, and the likelihoods that "
        "fit offers, but {} is {}.",
        in_quotes(site), printable(family));
  }
  std::vector<Value> values;
  for (const std::string& name : names) {
    if (!parameters.contains(name)) fail("the outcome lacks its {}.", name);
    values.push_back(parameters.at(name));
    const Shape& shape = values.back().shape();
    if (shape.size() > 1 || shape != values.front().shape()) {
      fail("the C runtime serves one class or a list of targets, but the {} of {} has shape {}.",
           name, in_quotes(site), to_string(shape));
    }
  }
  if (const auto& novelty = posterior.novelty)
    values.insert(values.end(), {novelty->share, novelty->log_temperature});
  return values;
}

Fields output_fields(const PosteriorContents& posterior) {
  Fields fields;
  const Encoding* encoding = pointer_to(posterior.encoding);
  const std::vector<std::string> names = names_of(posterior);
  const bool classifies = posterior.outcome->family == "categorical";
  if (classifies) {
    fields.add("prediction", {},
               encoding != nullptr ? encoding->classes : std::span<const std::string>());
    for (const auto& column : class_columns) fields.add(column.name);
    for (const std::string& name : names) fields.add("p_" + name);
  } else {
    for (const std::string& name : for_each_target(column_names(regression_columns), names)) {
      fields.add(name);
    }
  }
  if (flags_rows(encoding)) fields.add("outside_training");
  if (classifies && posterior.calibration) {
    fields.add("set", {std::ssize(names)});
    fields.add("set_size");
  }
  if (posterior.novelty) fields.add("novelty");
  return fields;
}

struct RowSummary::Cursor {
  double* next;

  void put(std::span<const double> values) { next = std::ranges::copy(values, next).out; }
  void put(std::initializer_list<double> values) { put({values.begin(), values.size()}); }
};

RowSummary::RowSummary(const PosteriorContents& posterior)
    : encoding_(pointer_to(posterior.encoding)),
      calibration_(pointer_to(posterior.calibration)),
      novelty_(pointer_to(posterior.novelty)),
      precision_(posterior.precision()),
      classifies_(posterior.outcome->family == "categorical"),
      width_(width_of(posterior)),
      parameters_(summarised_values(posterior).size()) {
  if (classifies_) return;
  const LikelihoodSpec& likelihood = *likelihood_of(*posterior.outcome);
  layout_ = layout_of(likelihood, *posterior.outcome);
  for (Index target = 0; target < width_; ++target)
    targets_.emplace_back(likelihood, std::ssize(layout_));
}

void RowSummary::write(double level, bool outside_training, double* out) {
  Cursor cursor{out};
  if (classifies_) write_classes(cursor);
  for (Index target = 0; target < std::ssize(targets_); ++target) {
    const RegressionPrediction row = summarise_target(target, level);
    for (const auto& column : regression_columns) cursor.put({row.*column.value});
  }
  if (flags_rows(encoding_)) cursor.put({outside_training ? 1.0 : 0.0});
  if (classifies_ && calibration_ != nullptr) write_set(level, cursor);
  if (novelty_ != nullptr) cursor.put({parameters_.rbegin()[1].front()});
}

void RowSummary::write_tails(double level, const Tails& tails, Index row, double* out) {
  const Index targets = std::ssize(targets_);
  for (Index target = 0; target < targets; ++target) {
    // Summarising a target leaves its mixture on this row.
    const bool is_valid = !std::isnan(summarise_target(target, level).mean);
    tails.answer(is_valid ? &targets_[target] : nullptr,
                 out + (row * targets + target) * tails.size());
  }
}

std::array<std::span<const double>, 2> RowSummary::factors() const {
  std::array<std::span<const double>, 2> both;
  if (novelty_ != nullptr) both[0] = novelty_->factors;
  if (calibration_ != nullptr) both[1] = calibration_->factors;
  return both;
}

void RowSummary::write_classes(Cursor& out) {
  if (novelty_ != nullptr)
    dispersal_.apply(parameters_[0], width_, parameters_.back().front(), precision_);
  classes_.assign(parameters_[0], width_);
  for (const std::span<const double> own : factors()) {
    if (!own.empty()) classes_.assign(tempering_.apply(classes_, own.front()), width_);
  }
  classes_.summary(prediction_);
  const ClassPrediction& row = prediction_;
  out.put({static_cast<double>(row.prediction)});
  for (const auto& column : class_columns) out.put({row.*column.value});
  out.put(row.probabilities);
}

void RowSummary::write_set(double level, Cursor& out) {
  set_.find(*calibration_, classes_, level);
  for (Index k = 0; k < width_; ++k) {
    out.put({std::ranges::binary_search(set_.classes, k) ? 1.0 : 0.0});
  }
  out.put({static_cast<double>(set_.classes.size())});
}

RegressionPrediction RowSummary::summarise_target(Index target, double level) {
  static const TargetEncoding unscaled;
  const TargetEncoding& own = encoding_ != nullptr ? encoding_->targets[target] : unscaled;
  const Index count = std::ssize(layout_);
  const Index draws = std::ssize(parameters_[0]) / width_;
  of_target_.resize(draws * count);
  auto given = parameters_.begin();
  for (Index i = 0; i < count; ++i) {
    const LikelihoodParameter& parameter = layout_[i];
    const double* values = parameter.usual ? nullptr : (given++)->data() + target;
    const double constant = parameter.usual ? parameter.constant_of(own) : 0;
    for (Index draw = 0; draw < draws; ++draw) {
      of_target_[draw * count + i] =
          values == nullptr ? constant : parameter.in_units(values[draw * width_], own.scaling);
    }
  }

  RegressionMixture& mixture = targets_[target];
  for (const std::span<const double> stretches : factors()) {
    if (!stretches.empty() && mixture.is_symmetric()) stretch(of_target_, count, stretches[target]);
  }
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (!mixture.assign(of_target_)) return {nan, nan, nan, nan, nan, nan};
  RegressionPrediction row = mixture.summary(level);
  if (calibration_ != nullptr) {
    const Interval interval = conformal_interval(*calibration_, mixture, level, target);
    row.lower = interval.lower;
    row.upper = interval.upper;
  }
  return row;
}

}  // namespace dubito
