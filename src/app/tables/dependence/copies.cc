// Telling copies of a row from ties. A row that chance would hardly give twice is "improbable", and
// all of its repeats are copies. How often such rows repeat says how often the others were copied.

#include "app/tables/dependence/copies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/key.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

Levels identical_rows(Index columns, const CellValues& cells, std::span<const double> targets) {
  const Index width = std::ssize(targets) / cells.size();
  std::vector<double> values(columns + width);
  std::vector<double> hashes(cells.size());
  for (Index i = 0; i < cells.size(); ++i) {
    cells.row(i, std::span(values).first(columns));
    std::ranges::copy(targets.subspan(i * width, width), values.begin() + columns);
    Key key;
    for (const double value : values)
      key = key.with(std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0));
    hashes[i] = static_cast<double>(key.bits() >> 11U);
  }
  return levels_of(hashes);
}

/// A column of the distinct rows.
struct Factor {
  Levels levels;
  bool is_discrete = false;  ///< A value that no other row has could still come again.

  Factor(const std::vector<double>& values, bool is_category) : levels(levels_of(values)) {
    const auto has_fraction = [](double value) { return value > std::floor(value); };
    is_discrete =
        is_category || (levels.size() <= 100 && std::ranges::none_of(values, has_fraction));
  }

  [[nodiscard]] double chance_of(Index row) const {
    const auto others = static_cast<double>(levels.counts[levels.codes[row]] - 1);
    return std::max(others / static_cast<double>(levels.codes.size()),
                    is_discrete ? 1 / static_cast<double>(levels.size()) : 0);
  }
};

/// The rows that chance would make equal to each, by the chain rule. While other rows agree with it
/// so far, their number is the estimate; after that, the columns count as independent.
class ExpectedTies {
 public:
  explicit ExpectedTies(Index rows)
      : agreeing_{std::vector<std::int32_t>(rows), {rows}},
        expected_(rows, static_cast<double>(rows)) {}

  void add(const Factor& factor) {
    if (agreeing_.size() < std::ssize(expected_)) agreeing_ = crossed(agreeing_, factor.levels);
    for (Index i = 0; i < std::ssize(expected_); ++i) {
      const Index others = agreeing_.counts[agreeing_.codes[i]] - 1;
      expected_[i] = others > 0 ? static_cast<double>(others) : expected_[i] * factor.chance_of(i);
    }
  }

  [[nodiscard]] bool is_improbable(Index row) const { return expected_[row] < 0.02; }
  [[nodiscard]] double agreeing_share() const { return agreeing_.repeated_share(); }

 private:
  Levels agreeing_;
  std::vector<double> expected_;
};

/// For each distinct row, how many of its repeats make one piece of evidence.
std::vector<Index> copies_of_each(std::span<const ColumnEncoding> columns,
                                  const CellValues& distinct, std::span<const double> targets,
                                  const std::vector<Index>& counts) {
  const Index rows = distinct.size();
  std::vector<Factor> factors;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    factors.emplace_back(distinct.column(k), encoder_of(columns[k]).reads_categories);
  }
  std::ranges::stable_sort(factors, std::greater(),
                           [](const Factor& it) { return it.levels.size(); });
  ExpectedTies ties(rows);
  for (const Factor& factor : factors) ties.add(factor);
  const double share_with_other_targets = ties.agreeing_share();
  const Index width = std::ssize(targets) / rows;
  for (Index k = 0; k < width; ++k) {
    std::vector<double> values(rows);
    for (Index i = 0; i < rows; ++i) values[i] = targets[i * width + k];
    ties.add(factors.emplace_back(values, /*is_category=*/false));
  }

  std::vector<Index> improbable;
  for (Index i = 0; i < rows; ++i) {
    if (ties.is_improbable(i)) improbable.push_back(counts[i]);
  }
  std::ranges::sort(improbable);
  Index usual =
      std::ssize(improbable) >= std::min<Index>(rows, 10) ? improbable[improbable.size() / 2] : 1;

  // Where ties are the rule, the estimate may just have missed how the columns go together. Only
  // a common factor of the counts then shows copying.
  const Index all = std::reduce(counts.begin(), counts.end());
  const bool ties_are_usual =
      2 * std::reduce(improbable.begin(), improbable.end()) < all || share_with_other_targets > 0.2;
  const auto multiples =
      std::ranges::count_if(counts, [&](Index count) { return count % usual == 0; });
  if (ties_are_usual && 10 * multiples < 9 * rows) usual = 1;

  std::vector<Index> copies(rows, usual);
  for (Index i = 0; i < rows; ++i) {
    // A target that no other row has, in a column of measurements, does not come twice by chance.
    if (ties.is_improbable(i) && (!ties_are_usual || factors.back().chance_of(i) == 0))
      copies[i] = counts[i];
  }
  return copies;
}

}  // namespace

std::vector<Index> find_originals(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                  std::span<const double> targets) {
  std::vector<Index> originals(cells.size());
  std::iota(originals.begin(), originals.end(), 0);
  const Levels same = identical_rows(std::ssize(columns), cells, targets);
  if (same.size() == cells.size()) return originals;

  std::vector<Index> firsts(same.size());
  for (Index i = cells.size() - 1; i >= 0; --i) firsts[same.codes[i]] = i;
  const std::vector<double> own_targets = picked(std::vector(targets.begin(), targets.end()),
                                                 firsts, std::ssize(targets) / cells.size());
  const std::vector<Index> copies =
      copies_of_each(columns, cells.pick(firsts), own_targets, same.counts);

  std::vector<Index> seen(same.size());
  for (Index i = 0; i < cells.size(); ++i) {
    const Index code = same.codes[i];
    if (seen[code]++ % copies[code] == 0) firsts[code] = i;
    originals[i] = firsts[code];
  }
  return originals;
}

}  // namespace dubito
