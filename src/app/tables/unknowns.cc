#include "app/tables/unknowns.h"

#include <algorithm>
#include <cmath>

#include "app/datasets/holdout_split.h"
#include "app/tables/extrapolation.h"
#include "core/shape.h"
#include "data/batches.h"
#include "dubito/ops.h"
#include "encoding/features.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/families/noise.h"
#include "ops/internal.h"
#include "ops/special_functions.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {
namespace {

/// Hot-deck imputation, as [count, features]. The donors are rows at random, so that columns which
/// go together still do. Each column's values are then replaced, rank for rank, by evenly spaced
/// quantiles, so that few donors stand for it well and no real row is stored.
std::vector<double> donors_of(const Encoding& encoding, const Tensor& training, Index count) {
  const Index width = training.shape()[1];
  const std::vector<double> sample = rows_of(
      training, spaced_rows(training.shape()[0], std::clamp<Index>(2'000'000 / width, 200, 4'000)));
  const Index rows = std::ssize(sample) / width;
  std::vector<Index> order(rows);
  shuffle(every_row(rows), Key().with("donors"), order);

  std::vector<Index> sizes;
  sizes.reserve(width);
  for (const ColumnEncoding& column : encoding.columns) sizes.push_back(column.feature_count());
  sizes.resize(sizes.size() + width - encoding.column_features(), 1);
  std::vector<double> donors(count * width);
  Index first = 0;
  for (const Index size : sizes) {
    const auto cells = [&](Index row) {
      return std::span(sample).subspan(row * width + first, size);
    };
    const auto is_less = [&](Index a, Index b) {
      return std::ranges::lexicographical_compare(cells(a), cells(b));
    };
    std::vector<Index> sorted = every_row(rows);
    std::ranges::stable_sort(sorted, is_less);
    std::vector<Index> ranked = every_row(count);
    std::ranges::stable_sort(ranked, is_less, [&](Index donor) { return order[donor % rows]; });
    for (Index rank = 0; rank < count; ++rank) {
      std::ranges::copy(cells(sorted[(2 * rank + 1) * rows / (2 * count)]),
                        &donors[ranked[rank] * width + first]);
    }
    first += size;
  }
  return donors;
}

/// A new level may lie beyond the n that were seen. Imputing from those misses about 5 / n of its
/// variance, which is what Student's t adds to a 90% interval. Those variances are
/// [features, outputs], at each column's first feature.
std::vector<double> doubts_of_new_levels(const Encoding& encoding, const NetworkProbe& probe,
                                         const Tensor& training) {
  constexpr Index count = 48;
  const Index width = training.shape()[1];
  const Index outputs = probe.outputs();
  const std::vector<double> donors = donors_of(encoding, training, count);
  std::vector<double> doubts(width * outputs);
  std::vector<double> usual;
  const auto measure = [&](Index first, Index size, std::size_t levels) {
    if (size == 0 || levels == 0) return;
    if (usual.empty()) usual = probe.locations(donors, 8);
    std::vector<double> swapped = donors;
    for (Index i = 0; i < count; ++i) {
      std::copy_n(&donors[(i + 1) % count * width + first], size, &swapped[i * width + first]);
    }
    const std::vector<double> changed = probe.locations(std::move(swapped), 8);
    const double share = std::min(5 / static_cast<double>(levels), 1.0);
    const std::span own = std::span(doubts).subspan(first * outputs, outputs);
    for (Index i = 0; i < count * outputs; ++i)
      own[i % outputs] += share * std::pow(changed[i] - usual[i], 2) / (2 * count);
  };
  for (Index first = 0; const ColumnEncoding& column : encoding.columns) {
    measure(first, column.feature_count(), column.categories.size());
    first += column.feature_count();
  }
  measure(width - 1, 1, encoding.units.keys.size());
  return doubts;
}

/// Evenly spaced quantiles of the standard normal, as [count, outputs], each in its own order.
std::vector<double> normal_deviates(Index count, Index outputs) {
  std::vector<double> deviates(count * outputs);
  std::vector<Index> order(count);
  for (Index k = 0; k < outputs; ++k) {
    shuffle(every_row(count), Key(k).with("deviates"), order);
    for (Index i = 0; i < count; ++i) {
      deviates[i * outputs + k] =
          normal_quantile((static_cast<double>(order[i]) + 0.5) / static_cast<double>(count));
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
  return where(Value(Tensor(doubt.shape(), warped)),
               (log1p(in_logs) + relu(sqrt(in_logs) - 4)) / scale, doubt);
}

/// Gives each draw one line of a table: its own, or one at random if the posterior draws noise.
class DrawLines {
 public:
  explicit DrawLines(PosteriorContents& contents)
      : contents_(contents), at_random_(contents.draws_noise()) {}

  [[nodiscard]] Index count() const { return at_random_ ? 101 : contents_.stored_rows(); }

  /// With the noise off, a random choice falls on the middle line, so that one gets `middle`.
  Value add(const std::string& name, const Shape& shape, std::vector<double> lines,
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

 private:
  PosteriorContents& contents_;
  bool at_random_;
};

}  // namespace

void allow_for_unknowns(PosteriorContents& contents, const Tensor& training,
                        std::span<const double> observed, int threads) {
  const Encoding& encoding = *contents.encoding;
  const NetworkProbe probe(contents, threads);
  const Value input =
      variable(encoding.input_name(), {.shape = encoding.input_shape(), .per_row = true});
  const Value is_unknown = greater(unknown_feature / 2, input);
  auto [features, shift, doubt] =
      extrapolate(encoding, probe, training, observed, (1 - is_unknown) * input);

  const Value is_new = greater((unknown_feature + new_feature) / 2, input);
  const Tensor of_new({input.shape()[0], probe.outputs()},
                      doubts_of_new_levels(encoding, probe, training));
  doubt = sqrt(square(doubt) + matmul(is_new, Value(of_new)));

  DrawLines lines(contents);
  const Value donor =
      lines.add(":donor", input.shape(), donors_of(encoding, training, lines.count()),
                donors_of(encoding, training, 1));
  const Value deviate =
      lines.add(":deviate", doubt.shape(), normal_deviates(lines.count(), probe.outputs()),
                std::vector<double>(probe.outputs()));

  std::map<std::string, Value>& parameters = contents.outcome->parameters;
  std::vector<Value> values;
  values.reserve(parameters.size());
  for (const auto& [name, value] : parameters) values.push_back(value);
  values = substitute(values, {{encoding.input_name(), features + is_unknown * donor}});
  for (auto next = values.begin(); auto& [name, value] : parameters) value = *next++;

  if (const LikelihoodSpec* likelihood = likelihood_of(*contents.outcome)) {
    doubt = in_logarithms(doubt, shift, encoding, *likelihood);
    if (likelihood->has_log_link) shift = minimum(maximum(shift, -10), 10);
  }
  Value& location = parameters.at(probe.parameter());
  location = location + reshape(shift + doubt * deviate, location.shape());
}

}  // namespace dubito
