#include "app/explain/effects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "app/datasets/holdout_split.h"
#include "app/explain/relevance.h"
#include "app/tables/background.h"
#include "app/tables/cell_values.h"
#include "app/tables/probe.h"
#include "encoding/cells.h"
#include "encoding/columns/column_encoder.h"
#include "encoding/features.h"
#include "posterior/replicate.h"
#include "predictive/class_mixture.h"

namespace dubito {
namespace {

/// The first target, the second of two classes, or up to five of the commonest.
std::vector<Index> shown_outputs(const Encoding& encoding, const Examples& rows) {
  const Index classes = std::ssize(encoding.classes);
  if (classes <= 2) return {classes / 2};
  std::vector<Index> order = commonest_first(rows.targets, classes);
  order.resize(std::min<Index>(classes, 5));
  return order;
}

/// The values at which to try a column: its commonest levels, or quantiles that leave out the ends.
std::vector<double> values_to_try(const ColumnEncoding& column, std::vector<double> cells) {
  std::erase_if(cells,
                [&](double x) { return std::isnan(x) || (column.reads_categories() && x < 0); });
  std::ranges::sort(cells);
  const Levels levels = levels_of(cells);
  if (column.reads_categories()) {
    const std::vector<Index> order = commonest_first(cells, std::ssize(column.categories));
    return {order.begin(), order.begin() + std::min<Index>(levels.size(), 8)};
  }
  if (levels.size() > 24) cells = picked(cells, spaced_rows(std::ssize(cells), 24));
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return cells;
}

/// As [draws, classes] or [draws, targets].
std::vector<double> means_over_rows(const Predictive& predictive) {
  std::vector<double> means;
  if (predictive.family == "categorical") {
    ClassMixture mixture(predictive);
    for (Index row = 0; row < mixture.rows(); ++row) {
      mixture.select(row);
      const std::span logs = mixture.log_probabilities_by_draw();
      means.resize(logs.size());
      for (std::size_t i = 0; i < logs.size(); ++i) means[i] += std::exp(logs[i]) / mixture.rows();
    }
    return means;
  }
  const Tensor each = predictive_means(predictive);
  means.resize(each.size() / each.shape()[0]);
  for (Index i = 0; i < each.size(); ++i) means[i % std::ssize(means)] += each[i] / each.shape()[0];
  return means;
}

ColumnEffect::Point band_of(std::vector<double> draws, double level) {
  const double mean = std::reduce(draws.begin(), draws.end()) / std::ssize(draws);
  if (std::isnan(mean)) return {mean, mean, mean};
  std::ranges::sort(draws);
  const auto outer = static_cast<std::size_t>((1 - level) / 2 * static_cast<double>(draws.size()));
  return {mean, draws[outer], draws[draws.size() - 1 - outer]};
}

struct Cycle {
  const char* suffix;
  Index points;
  double first_day;  ///< Since 1970, which began on a Thursday.
  double first_number;
};
constexpr std::array<Cycle, 3> cycles{
    {{", by hour", 24, 0, 0}, {", by weekday", 7, 4, 1}, {", by month", 12, 15, 1}}};

class EffectFinder {
 public:
  EffectFinder(const Predictor& predictor, const Examples& rows, double level)
      : predictor_(predictor),
        encoding_(predictor.encoding()),
        sample_(rows.pick(spaced_rows(rows.rows(), 40))),
        outputs_(shown_outputs(encoding_, rows)),
        level_(level) {}

  [[nodiscard]] ColumnEffect effect_of(Index k, const std::vector<double>& values) const {
    const ColumnEncoding& column = encoding_.columns[k];
    std::vector<Index> changed = features_by_column(encoding_)[k];
    // A date changes only its trend here, and keeps each row's own hour, weekday and season.
    if (column.format == NumberFormat::date) changed.resize(1);
    ColumnEffect effect = curves_of(k, values, changed);
    for (const double value : values) effect.labels.push_back(label_of(column, value));
    if (column.reads_categories() || values.size() == 2) return effect;
    effect.values = values;
    // A number has an ordinary axis. A date or a time is named once towards each end.
    const std::vector<std::string> labels = std::exchange(effect.labels, {});
    if (column.format < NumberFormat::date) return effect;
    effect.labels.resize(values.size());
    const auto at = [&](double share) { return std::lerp(values.front(), values.back(), share); };
    for (const Index i : {std::ranges::upper_bound(values, at(0.2)) - values.begin() - 1,
                          std::ranges::lower_bound(values, at(0.8)) - values.begin()}) {
      effect.labels[i] = labels[i].substr(0, 10);
    }
    return effect;
  }

  /// Of a date: one for each of its cycles.
  [[nodiscard]] std::vector<ColumnEffect> cycles_of(Index k) const {
    const ColumnEncoding& column = encoding_.columns[k];
    if (column.format != NumberFormat::date) return {};
    const std::vector<Index> features = features_by_column(encoding_)[k];
    std::vector<ColumnEffect> effects;
    for (std::size_t first = 1; const double period : column.array("periods")) {
      const auto count = 2 * static_cast<std::size_t>(column.array("harmonics")[effects.size()]);
      const Cycle& cycle = cycles[period == days_in_a_year ? 2 : period == days_in_a_week ? 1 : 0];
      std::vector<double> days(cycle.points);
      for (Index i = 0; i < cycle.points; ++i)
        days[i] =
            cycle.first_day + period * static_cast<double>(i) / static_cast<double>(cycle.points);
      ColumnEffect& effect =
          effects.emplace_back(curves_of(k, days, std::span(features).subspan(first, count)));
      effect.column += cycle.suffix;
      for (Index i = 0; i < cycle.points; ++i)
        effect.values.push_back(cycle.first_number + static_cast<double>(i));
      if (period == days_in_a_week) effect.labels = {"Mon", "", "Wed", "", "Fri", "", "Sun"};
      first += count;
    }
    return effects;
  }

 private:
  [[nodiscard]] ColumnEffect curves_of(Index k, const std::vector<double>& values,
                                       std::span<const Index> changed) const {
    ColumnEffect effect{.column = encoding_.columns[k].name};
    for (const Index output : outputs_) effect.curves.push_back({output});
    const std::size_t width = std::max(encoding_.classes.size(), encoding_.targets.size());
    for (const double value : values) {
      const std::vector<double> means =
          means_over_rows(predictor_.predict(sample_with(k, value, changed)));
      for (auto& [output, points] : effect.curves) {
        std::vector<double> draws;
        for (std::size_t i = output; i < means.size(); i += width) draws.push_back(means[i]);
        points.push_back(band_of(std::move(draws), level_));
      }
    }
    return effect;
  }

  /// With the `changed` features of column k as they would be for `value`.
  [[nodiscard]] Examples sample_with(Index k, double value, std::span<const Index> changed) const {
    const Index columns = std::ssize(encoding_.columns);
    RowFeatures encoder(encoding_);
    std::vector<double> features = rows_of(sample_.inputs, every_row(sample_.rows()));
    std::vector<double> own(encoder.width());
    for (Index row = 0; row < sample_.rows(); ++row) {
      std::vector<double> cells = picked(sample_.cells, {&row, 1}, columns);
      cells[k] = value;
      encoder.encode(cells, own.data());
      for (const Index j : changed) features[row * encoder.width() + j] = own[j];
    }
    return {Tensor(sample_.inputs.shape(), std::move(features))};
  }

  static std::string label_of(const ColumnEncoding& column, double value) {
    return column.reads_categories() ? column.categories[static_cast<Index>(value)]
                                     : value_text(value, column.format);
  }

  const Predictor& predictor_;
  const Encoding& encoding_;
  Examples sample_;
  std::vector<Index> outputs_;
  double level_;
};

}  // namespace

std::vector<ColumnEffect> leading_effects(const Predictor& predictor, const Examples& rows,
                                          double level) {
  constexpr std::size_t most_columns = 6;
  const std::vector<ColumnEncoding>& columns = predictor.encoding().columns;
  const EffectFinder finder(predictor, rows, level);
  std::vector<ColumnEffect> effects;
  for (std::size_t shown = 0; const auto& [name, share] : rank_inputs(predictor.posterior())) {
    const Index k = std::ranges::find(columns, name, &ColumnEncoding::name) - columns.begin();
    if (columns[k].is_text() || columns[k].kind == ColumnEncoding::Kind::label) continue;
    const std::vector<double> values = values_to_try(columns[k], rows.column_cells(k));
    if (values.size() < 2) continue;
    const std::size_t before = effects.size();
    effects.push_back(finder.effect_of(k, values));
    std::ranges::move(finder.cycles_of(k), std::back_inserter(effects));
    for (ColumnEffect& effect : std::span(effects).subspan(before)) effect.relevance = share;
    if (++shown == most_columns) break;
  }
  return effects;
}

}  // namespace dubito
