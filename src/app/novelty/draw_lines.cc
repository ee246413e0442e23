#include "app/novelty/draw_lines.h"

#include <algorithm>

#include "app/datasets/holdout_split.h"
#include "app/tables/probe.h"
#include "core/shape.h"
#include "data/batches.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/families/noise.h"
#include "ops/internal.h"
#include "ops/special_functions.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {
namespace {

/// Evenly spaced quantiles of the standard normal, as [count, outputs], each in its own order. They
/// come in pairs of opposite sign, and so are uncorrelated with whatever a pair of draws shares.
std::vector<double> normal_deviates(Index count, Index outputs) {
  std::vector<double> deviates(count * outputs);
  std::vector<Index> order(count / 2);
  for (Index k = 0; k < outputs; ++k) {
    const Key key = Key(k).with("deviates");
    shuffle(every_row(count / 2), key, order);
    for (Index pair = 0; pair < count / 2; ++pair) {
      const double z =
          normal_quantile((static_cast<double>(order[pair]) + 0.5) / static_cast<double>(count));
      const Index first = key.with(pair).uniform() < 0.5 ? 0 : 1;
      deviates[(2 * pair + first) * outputs + k] = z;
      deviates[(2 * pair + 1 - first) * outputs + k] = -z;
    }
  }
  return deviates;
}

/// Where the location is a logarithm, it is the doubt as a share of the target that grows with the
/// distance. Else the mean of a row far away would be astronomical.
Value in_logarithms(const Value& doubt, const Value& shift, const Encoding& encoding,
                    const LikelihoodSpec& likelihood) {
  if (likelihood.has_log_link) return minimum(log1p(doubt), 2);
  std::vector<double> scales;
  std::vector<double> warped;
  for (const TargetEncoding& target : encoding.targets) {
    warped.push_back(target.constants.contains("log_shift") ? 1 : 0);
    scales.push_back(warped.back() > 0 ? target.scaling.scale : 1);
  }
  if (std::ranges::max(warped) == 0) return doubt;
  const Value scale(Tensor(doubt.shape(), scales));
  // Past the training values the warp is a line, where a logarithm alone would grow too slowly.
  // Growth by s in logarithms may also go on compounding, which that line misses by about s^2.
  const Value in_logs = doubt * scale + square(relu(shift * scale));
  return blend(Value(Tensor(doubt.shape(), warped)),
               (log1p(in_logs) + relu(sqrt(in_logs) - 4)) / scale, doubt);
}

/// To all its parameters at once, so that they go on sharing their nodes.
void apply_to_outcome(PosteriorContents& contents, const auto& pass) {
  std::map<std::string, Value>& parameters = contents.outcome->parameters;
  std::vector<Value> values;
  values.reserve(parameters.size());
  for (const auto& [name, value] : parameters) values.push_back(value);
  values = pass(values);
  for (auto next = values.begin(); auto& [name, value] : parameters) value = *next++;
}

}  // namespace

Value DrawLines::add(const std::string& name, const Shape& shape, std::vector<double> lines,
                     const std::vector<double>& middle) {
  const Shape whole = concatenated({count()}, shape);
  if (at_random_) {
    std::ranges::copy(middle, &lines[count() / 2 * middle.size()]);
    const Value place = uniform_noise(name, {}) * static_cast<double>(count());
    return gather(Value(Tensor(whole, std::move(lines))),
                  sum(greater(place, counting_numbers(count() - 1) + 1)));
  }
  contents_.table[name] = contents_.precision() == ElementType::float64
                              ? Tensor(whole, std::move(lines))
                              : Tensor(whole, std::vector<float>(lines.begin(), lines.end()));
  return variable(name, {.shape = shape});
}

Value input_variable(const Encoding& encoding) {
  return variable(encoding.input_name(), {.shape = encoding.input_shape(), .per_row = true});
}

void rewrite_outcome(PosteriorContents& contents, const Rule& rule) {
  apply_to_outcome(contents, [&](const auto& values) { return rewrite(values, rule); });
}

void substitute_in_outcome(PosteriorContents& contents, const Bindings& bindings) {
  apply_to_outcome(contents, [&](const auto& values) { return substitute(values, bindings); });
}

void reflect_draws(PosteriorContents& contents, std::span<const Augmentation> kinds) {
  const bool mirrors = std::ranges::count(kinds, Augmentation::mirror) > 0;
  const bool flips = std::ranges::count(kinds, Augmentation::flip) > 0;
  if (!mirrors && !flips) return;
  const Shape& shape = contents.encoding->image_shape;
  const Index pixels = shape[0] * shape[1];
  DrawLines lines(contents);
  std::vector<double> sources;
  // Counted from the last draw, which sees the image itself. Every second draw has both sides too.
  for (Index back = lines.count() - 1; back >= 0; --back) {
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      auto [line, place] = std::div(pixel, shape[1]);
      if (mirrors && (back + 1) / 2 % 2 == 1) place = shape[1] - 1 - place;
      if (flips && (back + 2) / 4 % 2 == 1) line = shape[0] - 1 - line;
      sources.push_back(static_cast<double>(line * shape[1] + place));
    }
  }
  const Value source =
      lines.add(":view", {pixels}, sources, {sources.end() - pixels, sources.end()});
  const Value image = input_variable(*contents.encoding);
  const Value seen = reshape(gather(reshape(image, {pixels, shape[2]}), source), shape);
  substitute_in_outcome(contents, {{contents.encoding->input_name(), seen}});
}

void spread_location(PosteriorContents& contents, Value shift, Value doubt) {
  const Index outputs = doubt.shape()[0];
  DrawLines lines(contents);
  const Value deviate = lines.add(":deviate", {outputs}, normal_deviates(lines.count(), outputs),
                                  std::vector<double>(outputs));
  if (const LikelihoodSpec* likelihood = likelihood_of(*contents.outcome)) {
    doubt = in_logarithms(doubt, shift, *contents.encoding, *likelihood);
    if (likelihood->has_log_link) shift = minimum(maximum(shift, -10), 10);
  }
  Value& location = contents.outcome->parameters.at(NetworkProbe(contents, 1).parameter());
  location = location + reshape(shift + doubt * deviate, location.shape());
}

}  // namespace dubito
