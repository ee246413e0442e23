#include "inference/widening.h"

#include <cmath>

#include "core/pick_rows.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

/// Expectation-maximisation: f^2 = mean of w z^2, where w = (nu + 1) / (nu + z^2 / f^2), or 1 for a
/// Normal.
double likeliest_factor(const Predictive& predictive, const Tensor& targets) {
  const auto& parameters = predictive.parameters;
  const Tensor& location = parameters.at("location");
  const Tensor& scale = parameters.at("scale");
  const auto freedom = parameters.find("degrees_of_freedom");
  double variance = 1;
  for (int round = 0; round < 50; ++round) {
    double total = 0;
    for (Index i = 0; i < targets.size(); ++i) {
      const double square = std::pow((targets[i] - location[i]) / scale[i], 2);
      total += freedom == parameters.end()
                   ? square
                   : square * (freedom->second[i] + 1) / (freedom->second[i] + square / variance);
    }
    variance = total / static_cast<double>(targets.size());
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
  const double factor =
      likeliest_factor(PosteriorContents::wrap(contents).predict(held_out, {.threads = 1}),
                       held_out.at(contents.outcome->site));
  // A few lucky rows are no reason to narrow it.
  if (!(factor > 1) || !std::isfinite(factor)) return;
  Value& scale = contents.outcome->parameters.at("scale");
  scale = factor * scale;
  contents.record.options["widening"] = factor;
}

}  // namespace dubito
