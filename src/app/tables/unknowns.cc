#include "app/tables/unknowns.h"

#include <algorithm>
#include <cmath>

#include "app/novelty/draw_lines.h"
#include "app/tables/background.h"
#include "app/tables/extrapolation.h"
#include "dubito/ops.h"
#include "encoding/features.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/families/forest.h"
#include "ops/internal.h"

namespace dubito {
namespace {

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

/// Two draws share each, as they do the size of a deviate, so that the two doubts add up exactly.
std::vector<double> paired_donors(const Encoding& encoding, const Tensor& training, Index count) {
  const Index width = training.shape()[1];
  const std::vector<double> donors = donors_of(encoding, training, (count + 1) / 2);
  std::vector<double> paired(count * width);
  for (Index i = 0; i < count; ++i) std::copy_n(&donors[i / 2 * width], width, &paired[i * width]);
  if (encoding.units.keys.empty()) return paired;
  // Units are many, and only roughly in the order of their effects, so each draw has its own.
  const std::vector<double> distinct = donors_of(encoding, training, count);
  for (Index last = width - 1; last < count * width; last += width) paired[last] = distinct[last];
  return paired;
}

}  // namespace

void allow_for_unknowns(PosteriorContents& contents, const Tensor& training,
                        std::span<const double> observed, const std::optional<Value>& novel_doubt,
                        int threads) {
  const Encoding& encoding = *contents.encoding;
  const NetworkProbe probe(contents, threads);
  const Value input = input_variable(encoding);
  const Value is_unknown = greater(unknown_feature / 2, input);
  auto [features, shift, doubt] =
      extrapolate(encoding, probe, training, observed, (1 - is_unknown) * input);

  const Value is_new = greater((unknown_feature + new_feature) / 2, input);
  const Tensor of_new({input.shape()[0], probe.outputs()},
                      doubts_of_new_levels(encoding, probe, training));
  doubt = sqrt(square(doubt) + matmul(is_new, Value(of_new)));

  DrawLines lines(contents);
  const Value donor =
      lines.add(":donor", input.shape(), paired_donors(encoding, training, lines.count()),
                donors_of(encoding, training, 1));
  const Value is_known =
      1 - max(slice(is_unknown, 0, std::max<Index>(encoding.column_features(), 1)), 0);
  // A row that needs no donor goes through a forest once, and not once for each draw.
  const auto imputed = [&, &held = features](const Node& original, const Value& rebuilt) {
    if (is_variable(original) && original.attributes.label == encoding.input_name())
      return held + is_unknown * donor;
    if (!is_forest(original)) return rebuilt;
    const std::vector<Value>& inputs = Node::of(rebuilt).inputs;
    return inputs[2] * forest_sum(original, held, is_known) +
           forest_sum(original, inputs[0], (1 - is_known) * inputs[2]);
  };
  rewrite_outcome(contents, imputed);

  // An unknown cell has its own doubt already, and what stands in for it is no strange value.
  const auto of_features = [&, &held = features](const Value& value) {
    return substitute({&value, 1}, {{encoding.input_name(), held}})[0];
  };
  if (std::optional<Novelty>& novelty = contents.novelty) {
    novelty->share = of_features(novelty->share);
    novelty->log_temperature = is_known * of_features(novelty->log_temperature);
  }
  if (novel_doubt) doubt = maximum(doubt, is_known * of_features(*novel_doubt));
  spread_location(contents, shift, doubt);
}

}  // namespace dubito
