#include "inference/methods/widening.h"

#include <algorithm>
#include <cmath>

#include "core/pick_rows.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

/// Expectation-maximisation: f^2 = mean of w z^2, where w = (nu + 1) / (nu + z^2 / f^2), or 1 for a
/// Normal. It is for one element of the `width` in each row.
double likeliest_factor(const Predictive& predictive, const Tensor& targets, Index element,
                        Index width) {
  const auto& parameters = predictive.parameters;
  const Tensor& location = parameters.at("location");
  const Tensor& scale = parameters.at("scale");
  const auto freedom = parameters.find("degrees_of_freedom");
  double variance = 1;
  for (int round = 0; round < 50; ++round) {
    double total = 0;
    for (Index i = element; i < targets.size(); i += width) {
      const double square = std::pow((targets[i] - location[i]) / scale[i], 2);
      total += freedom == parameters.end()
                   ? square
                   : square * (freedom->second[i] + 1) / (freedom->second[i] + square / variance);
    }
    variance = total / static_cast<double>(targets.shape()[0]);
  }
  return std::sqrt(variance);
}

}  // namespace

void widen_to_fit(PosteriorContents& contents, const Data& data, std::span<const Index> rows) {
  if (!contents.outcome || !contents.outcome->parameters.contains("location")) return;
  Data held_out;
  for (const auto& [name, tensor] : data) {
    const bool per_row = !tensor.shape().empty() && tensor.shape()[0] == contents.record.rows;
    if (per_row) held_out.emplace(name, pick_rows(tensor, rows));
  }
  const Predictive predictive = PosteriorContents::wrap(contents).predict(held_out, {.threads = 1});
  Value& scale = contents.outcome->parameters.at("scale");
  std::vector<double> factors(element_count(scale.shape()));
  for (Index i = 0; i < std::ssize(factors); ++i) {
    const double factor =
        likeliest_factor(predictive, held_out.at(contents.outcome->site), i, std::ssize(factors));
    // A few lucky rows are no reason to narrow it.
    factors[i] = std::isfinite(factor) ? std::max(factor, 1.0) : 1;
  }
  scale = Value(Tensor(scale.shape(), factors)) * scale;
}

}  // namespace dubito
