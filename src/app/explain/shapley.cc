#include "app/explain/shapley.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "app/datasets/holdout_split.h"
#include "app/describe.h"
#include "app/tables/background.h"
#include "app/tables/probe.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/system/threads.h"
#include "data/batches.h"
#include "encoding/features.h"
#include "predictive/class_mixture.h"
#include "predictive/regression_mixture.h"

namespace dubito {
namespace {

/// Each starts from a background row, and makes it the explained one a column at a time.
constexpr Index walks = 16;
constexpr Index draws_on_the_way = 10;

/// As [rows, quantities]: each class's probability and then the entropy, or each target's mean and
/// then each one's standard deviation. The exact one takes far longer, and may be infinite.
std::vector<double> quantities_of(const Predictive& predictive, bool is_exact) {
  std::vector<double> all;
  if (predictive.family == "categorical") {
    ClassMixture mixture(predictive);
    ClassPrediction row;
    for (Index i = 0; i < mixture.rows(); ++i) {
      mixture.select(i);
      mixture.summary(row);
      all.insert(all.end(), row.probabilities.begin(), row.probabilities.end());
      all.push_back(row.entropy);
    }
    return all;
  }
  const Shape& shape = location_of(predictive)->shape();
  const Index targets = shape.size() == 3 ? shape[2] : 1;
  all.assign(shape[0] * 2 * targets, std::numeric_limits<double>::quiet_NaN());
  for (Index k = 0; k < targets; ++k) {
    RegressionMixture mixture(select_target(predictive, k));
    for (Index i = 0; i < shape[0]; ++i) {
      if (!mixture.select(i)) continue;
      all[2 * i * targets + k] = mixture.mean();
      all[(2 * i + 1) * targets + k] = is_exact ? mixture.summary(0.5).std : mixture.spread();
    }
  }
  return all;
}

/// Writes the baseline and then the shares. What the few draws on the way missed of `total` goes to
/// each in proportion to its size.
double* write_shares(double baseline, std::span<const double> rough, double total, double* out) {
  double missed = total - baseline;
  double sizes = 0;
  for (const double share : rough) {
    missed -= share;
    sizes += std::abs(share);
  }
  *out++ = sizes == 0 ? total : baseline;
  for (const double share : rough)
    *out++ = share == 0 ? 0 : share + missed * std::abs(share) / sizes;
  return out;
}

}  // namespace

Explainer::Explainer(const Predictor& predictor) : predictor_(predictor) {
  const Encoding& encoding = predictor.encoding();
  require_one_class(encoding, "--explain");
  if (encoding.kind != Encoding::Kind::table)
    fail("--explain is for tables, but this model reads {}.", describe_kind(encoding.kind));
  features_ = features_by_column(encoding);
  background_ = background_of(PosteriorContents::of(predictor.posterior()), walks);
  // Each order is also walked backwards, which evens out what pairs of columns do together.
  for (Index walk = 0; walk < walks; walk += 2) {
    std::vector<Index> order(features_.size());
    shuffle(every_row(std::ssize(order)), Key(walk).with("walk"), order);
    orders_.insert(orders_.end(), {order, {order.rbegin(), order.rend()}});
  }

  // The walks' few starts stand for the background only roughly. Its own rows must have shares that
  // average 0, so what they do average is taken off every row's (a control variate).
  const std::vector<double> usual =
      background_of(PosteriorContents::of(predictor.posterior()), background_rows);
  const std::vector<double> each = quantities_of(predict(usual, predictor.draws()), true);
  baselines_.resize(each.size() / background_rows);
  for (std::size_t i = 0; i < each.size(); ++i)
    baselines_[i % baselines_.size()] += each[i] / background_rows;
  const std::vector<double> shares =
      rough_shares(Tensor({background_rows, encoding.input_shape().front()}, usual), 1, false);
  offsets_.resize(shares.size() / background_rows);
  for (std::size_t i = 0; i < shares.size(); ++i)
    offsets_[i % offsets_.size()] += shares[i] / background_rows;
}

std::vector<std::string> Explainer::names() const {
  std::vector<std::string> all;
  for (const auto& [baseline, prefix] :
       {std::pair{"baseline", "effect_"}, {"baseline_doubt", "doubt_"}}) {
    all.emplace_back(baseline);
    for (const ColumnEncoding& column : predictor_.encoding().columns)
      all.push_back(prefix + column.name);
  }
  return all;
}

Predictive Explainer::predict(std::vector<double> features, DrawOptions options) const {
  const Encoding& encoding = predictor_.encoding();
  const Index width = encoding.input_shape().front();
  const Shape shape{std::ssize(features) / width, width};
  options.threads = 1;
  return predictor_.posterior().predict(
      {{encoding.input_name(), Tensor(shape, std::move(features))}}, options);
}

/// As [rows, quantities, columns].
std::vector<double> Explainer::rough_shares(const Tensor& rows, Index walks_each,
                                            bool all_draws) const {
  constexpr std::size_t most_values = 1U << 21U;
  constexpr Index start = -1;
  const Index count = std::ssize(baselines_);
  const Index columns = std::ssize(features_);
  DrawOptions options = predictor_.draws();
  if (!all_draws)
    options.draws = std::min(options.draws.value_or(draws_on_the_way), draws_on_the_way);

  std::vector<double> waiting;
  std::vector<double> found;
  std::vector<Index> places;  // For each step, that of its first share.
  const auto predict_waiting = [&] {
    const auto more = quantities_of(predict(std::exchange(waiting, {}), options), false);
    found.insert(found.end(), more.begin(), more.end());
  };
  const auto visit = [&](const std::vector<double>& features, Index place) {
    if (waiting.size() > most_values) predict_waiting();
    waiting.insert(waiting.end(), features.begin(), features.end());
    places.push_back(place);
  };
  const Index width = rows.shape()[1];
  for (Index walk = 0; walk < rows.shape()[0] * walks_each; ++walk) {
    const Index row = walk / walks_each;
    const auto first = background_.begin() + walk % walks * width;
    std::vector<double> features(first, first + width);
    visit(features, start);
    for (const Index column : orders_[walk % walks]) {
      bool differs = false;
      for (const Index j : features_[column])
        differs |= std::exchange(features[j], rows[row * width + j]) != rows[row * width + j];
      if (differs) visit(features, row * count * columns + column);
    }
  }
  predict_waiting();

  std::vector<double> shares(rows.shape()[0] * count * columns);
  for (Index step = 0; step < std::ssize(places); ++step) {
    for (Index k = 0; k < count && places[step] != start; ++k) {
      shares[places[step] + k * columns] +=
          (found[step * count + k] - found[(step - 1) * count + k]) /
          static_cast<double>(walks_each);
    }
  }
  return shares;
}

/// Each draw fills in an unknown cell in its own way, so few would not do for such a row.
std::vector<double> Explainer::centred_shares(const Tensor& rows) const {
  const Index width = rows.shape()[1];
  const Index size = std::ssize(offsets_);
  std::array<std::vector<Index>, 2> kinds;
  for (Index row = 0; row < rows.shape()[0]; ++row) {
    const bool has_unknown = std::ranges::min(rows_of(rows, {&row, 1})) <= unknown_feature;
    kinds[has_unknown ? 1 : 0].push_back(row);
  }
  std::vector<double> shares(rows.shape()[0] * size);
  for (const bool has_unknown : {false, true}) {
    const std::vector<Index>& own = kinds[has_unknown ? 1 : 0];
    if (own.empty()) continue;
    const std::vector<double> rough =
        rough_shares(Tensor({std::ssize(own), width}, rows_of(rows, own)), walks, has_unknown);
    for (Index i = 0; i < std::ssize(rough); ++i)
      shares[own[i / size] * size + i % size] = rough[i] - offsets_[i % size];
  }
  return shares;
}

std::vector<double> Explainer::explain(const Examples& rows, const Predictive& predictive,
                                       const Console& console) const {
  const Encoding& encoding = predictor_.encoding();
  const Index classes = std::ssize(encoding.classes);
  const Index targets = std::ssize(encoding.targets);
  const Index columns = std::ssize(features_);
  const Index count = std::ssize(baselines_);
  const std::vector<double> totals = quantities_of(predictive, true);
  std::vector<double> all(rows.rows() * targets * 2 * (columns + 1));

  // Enough rows at once to repay the compiling of the graph.
  const Index size = std::max<Index>(1, 30'000 / (walks * (columns + 1) * count));
  const auto explain_block = [&](Index block, int /*worker*/) {
    console.throw_if_interrupted();
    const Index first = block * size;
    const Index own_rows = std::min(size, rows.rows() - first);
    const std::vector<double> rough = centred_shares(rows.inputs.rows(first, own_rows));
    double* out = &all[first * targets * 2 * (columns + 1)];
    for (Index i = 0; i < own_rows * targets; ++i) {
      const auto [row, k] = std::div(i, targets);
      const double* own = &totals[(first + row) * count];
      const Index predicted =
          classes <= 2 ? k + classes / 2 : std::max_element(own, own + classes) - own;
      for (const Index quantity : {predicted, std::max(classes, targets) + k}) {
        out = write_shares(baselines_[quantity],
                           std::span(rough).subspan((row * count + quantity) * columns, columns),
                           own[quantity], out);
      }
    }
  };
  parallel_for(divide_up(rows.rows(), size), thread_count(predictor_.draws().threads),
               explain_block);
  return all;
}

}  // namespace dubito
