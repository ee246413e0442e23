#include "app/tables/probe.h"

#include <numeric>

#include "core/shape.h"
#include "ops/families/noise.h"
#include "posterior/evaluate.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/parameters.h"

namespace dubito {

NetworkProbe::NetworkProbe(const PosteriorContents& posterior, int threads)
    : posterior_(posterior),
      parameter_(posterior.encoding->classifies()
                     ? "logits"
                     : likelihood_of(*posterior.outcome)->parameters[0].name),
      threads_(threads) {}

Index NetworkProbe::outputs() const {
  return element_count(posterior_.outcome->parameters.at(parameter_).shape());
}

std::vector<double> NetworkProbe::locations(std::vector<double> features, Index draws) const {
  const Encoding& encoding = *posterior_.encoding;
  const Index width = encoding.input_shape().front();
  const Index rows = std::ssize(features) / width;
  return locations_at({{encoding.input_name(), Tensor({rows, width}, std::move(features))}}, rows,
                      draws);
}

std::vector<double> NetworkProbe::locations_at(const Data& inputs, Index rows, Index draws) const {
  const Encoding& encoding = *posterior_.encoding;
  const Index count = outputs();
  const DrawOptions options{.draws = draws, .threads = threads_, .deterministic = true};
  const std::span location(&posterior_.outcome->parameters.at(parameter_), 1);
  if (!predictor_) predictor_ = RowPredictor::make(posterior_, without_noise(location));
  const auto kept = predictor_->evaluate(inputs, options);
  const Tensor all =
      kept ? kept->front() : evaluate_draws(posterior_, location, inputs, rows, options)[0];
  std::vector<double> means(rows * count);
  std::vector<double> values;
  for (Index row = 0; row < rows; ++row) {
    copy_row(all, row, values);
    const std::span own = std::span(means).subspan(row * count, count);
    for (Index i = 0; i < std::ssize(values); ++i)
      own[i % count] += values[i] / static_cast<double>(all.shape()[1]);
    const double centre = encoding.classifies() ? std::accumulate(own.begin(), own.end(), 0.0) /
                                                      static_cast<double>(count)
                                                : 0;
    for (double& value : own) value -= centre;
  }
  return means;
}

std::vector<Index> spaced_rows(Index rows, Index most) {
  std::vector<Index> positions(std::min(rows, most));
  for (Index i = 0; i < std::ssize(positions); ++i)
    positions[i] = (2 * i + 1) * rows / (2 * std::ssize(positions));
  return positions;
}

std::vector<double> rows_of(const Tensor& tensor, std::span<const Index> rows) {
  std::vector<double> all;
  std::vector<double> values;
  for (const Index row : rows) {
    copy_row(tensor, row, values);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

}  // namespace dubito
