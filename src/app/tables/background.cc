#include "app/tables/background.h"

#include <algorithm>

#include "app/datasets/holdout_split.h"
#include "app/tables/probe.h"
#include "data/batches.h"
#include "encoding/features.h"
#include "ops/special_functions.h"

namespace dubito {
namespace {

Tensor rows_from_encoding(const Encoding& encoding) {
  RowFeatures encoder(encoding, RowFeatures::Use::fitting);
  std::vector<std::vector<double>> rows(background_rows);
  std::vector<Index> order(background_rows);
  for (const ColumnEncoding& column : encoding.columns) {
    shuffle(every_row(background_rows), Key().with(column.name), order);
    for (Index i = 0; i < background_rows; ++i) {
      const double place = (static_cast<double>(order[i]) + 0.5) / background_rows;
      const double number = column.scaling.centre + column.scaling.scale * normal_quantile(place);
      rows[i].push_back(column.reads_categories()
                            ? std::floor(place * static_cast<double>(column.categories.size()))
                            : std::clamp(number, column.lowest, column.highest));
    }
  }
  std::vector<double> features(background_rows * encoder.width());
  for (Index i = 0; i < background_rows; ++i)
    encoder.encode(rows[i], &features[i * encoder.width()]);
  return {{background_rows, encoder.width()}, std::move(features)};
}

/// The sorted value at `place` if a neighbour has it too, and else the mean of its run of three or
/// more (microaggregation), so that no row's own number is stored.
double shared_value(const auto& sorted, Index place, Index rows) {
  constexpr Index run = 3;
  if ((place > 0 && sorted(place - 1) == sorted(place)) ||
      (place + 1 < rows && sorted(place + 1) == sorted(place)))
    return sorted(place);
  const Index runs = std::max<Index>(rows / run, 1);
  const Index own = std::min(place / run, runs - 1);
  const Index end = own == runs - 1 ? rows : (own + 1) * run;
  double sum = 0;
  for (Index i = own * run; i < end; ++i) sum += sorted(i);
  return sum / static_cast<double>(end - own * run);
}

/// Each donor is a random sum of the normal scores of the same rows in every column, and so a draw
/// of their Gaussian copula.
class RowMixtures {
 public:
  RowMixtures(Index donors, Index rows) : terms_(donors * rows_mixed) {
    for (Index i = 0; i < std::ssize(terms_); ++i) {
      const Key key = Key().with("donors").with(i);
      terms_[i] = {key.bits() % rows, key.with("weight").uniform() - 0.5};
    }
  }

  /// The donors from the lowest to the highest, in a column that has these scores.
  [[nodiscard]] std::vector<Index> ranked(std::span<const double> scores) const {
    std::vector<double> mixed(terms_.size() / rows_mixed);
    for (Index i = 0; const auto& [row, weight] : terms_)
      mixed[i++ / rows_mixed] += weight * scores[row];
    std::vector<Index> order = every_row(std::ssize(mixed));
    std::ranges::stable_sort(order, {}, [&](Index donor) { return mixed[donor]; });
    return order;
  }

 private:
  static constexpr Index rows_mixed = 64;

  std::vector<std::pair<std::size_t, double>> terms_;
};

}  // namespace

std::vector<std::vector<Index>> features_by_column(const Encoding& encoding) {
  std::vector<std::vector<Index>> features;
  for (Index next = 0; const ColumnEncoding& column : encoding.columns) {
    std::vector<Index>& own = features.emplace_back();
    for (Index i = 0; i < column.feature_count(); ++i) own.push_back(next++);
    if (column.kind == ColumnEncoding::Kind::exposure) own.push_back(encoding.column_features());
  }
  if (const Units& units = encoding.units; !units.keys.empty() && !units.columns.empty())
    features[units.columns.front()].push_back(encoding.input_shape().back() - 1);
  return features;
}

std::vector<double> donors_of(const Encoding& encoding, const Tensor& given, Index count) {
  const Index width = given.shape()[1];
  const std::vector<double> sample = rows_of(
      given, spaced_rows(given.shape()[0], std::clamp<Index>(2'000'000 / width, 200, 4'000)));
  const Index rows = std::ssize(sample) / width;

  std::vector<Index> sizes;
  sizes.reserve(width);
  for (const ColumnEncoding& column : encoding.columns) sizes.push_back(column.feature_count());
  sizes.resize(sizes.size() + width - encoding.column_features(), 1);
  const RowMixtures mixtures(count, rows);
  std::vector<double> donors(count * width);
  for (Index first = 0, k = 0; const Index size : sizes) {
    const bool is_number = k < std::ssize(encoding.columns) && encoding.columns[k].is_quantity();
    ++k;
    const auto cells = [&](Index row) {
      return std::span(sample).subspan(row * width + first, size);
    };
    const auto is_less = [&](Index a, Index b) {
      return std::ranges::lexicographical_compare(cells(a), cells(b));
    };
    std::vector<Index> sorted = every_row(rows);
    std::ranges::stable_sort(sorted, is_less);
    std::vector<double> scores(rows);
    for (auto tie = sorted.begin(); tie != sorted.end();) {
      const auto end = std::upper_bound(tie, sorted.end(), *tie, is_less);
      const auto middle = static_cast<double>((tie - sorted.begin()) + (end - sorted.begin())) / 2;
      for (; tie != end; ++tie) scores[*tie] = normal_quantile(middle / static_cast<double>(rows));
    }
    const std::vector<Index> ranked = mixtures.ranked(scores);
    for (Index rank = 0; rank < count && size > 0; ++rank) {
      const Index place = (2 * rank + 1) * rows / (2 * count);
      double* donor = &donors[ranked[rank] * width + first];
      std::ranges::copy(cells(sorted[place]), donor);
      if (is_number)
        *donor = shared_value([&](Index i) { return cells(sorted[i])[0]; }, place, rows);
    }
    first += size;
  }
  return donors;
}

std::vector<double> background_of(const PosteriorContents& contents, Index count) {
  const Encoding& encoding = *contents.encoding;
  return donors_of(
      encoding, contents.background ? *contents.background : rows_from_encoding(encoding), count);
}

}  // namespace dubito
