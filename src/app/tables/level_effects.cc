// Backfitting (Hastie and Tibshirani 1990), in which every column is a random effect: a number by
// its bins. A level of n rows shrinks by n / (n + noise variance / variance between levels).

#include "app/tables/level_effects.h"

#include <algorithm>
#include <cmath>

#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

/// One column's share of the additive model.
struct Term {
  Index column = 0;
  std::vector<std::int32_t> codes;
  std::vector<double> effects;
  std::vector<double> errors{};  ///< Their posterior variances.

  /// Fits the effects again, to the rows outside `left_out`, and keeps the residuals up to date.
  void refit(std::vector<double>& residuals, std::span<const Index> fold_of, Index left_out) {
    std::vector<double> counts(effects.size());
    std::vector<double> sums(effects.size());
    double squares = 0;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      residuals[i] += effects[codes[i]];
      if (fold_of[i] == left_out) continue;
      ++counts[codes[i]];
      sums[codes[i]] += residuals[i];
      squares += residuals[i] * residuals[i];
    }
    shrink(counts, sums, squares);
    for (std::size_t i = 0; i < codes.size(); ++i) residuals[i] -= effects[codes[i]];
  }

  /// The two variances come from the analysis of variance, about a mean of 0.
  void shrink(const std::vector<double>& counts, const std::vector<double>& sums, double squares) {
    double rows = 0;
    double levels = 0;
    double explained = 0;
    for (std::size_t k = 0; k < counts.size(); ++k) {
      if (counts[k] == 0) continue;
      rows += counts[k];
      ++levels;
      explained += sums[k] * sums[k] / counts[k];
    }
    const double noise = std::max((squares - explained) / std::max(rows - levels, 1.0), 1e-9);
    const double between = rows - levels < 5 ? 0 : std::max(explained - levels * noise, 0.0) / rows;
    errors.resize(counts.size());
    for (std::size_t k = 0; k < counts.size(); ++k) {
      effects[k] = between * sums[k] / (noise + counts[k] * between);
      errors[k] = between * noise / (noise + counts[k] * between);
    }
  }
};

/// A missing cell is a level of its own, after the others.
Term term_of(Index number, const ColumnEncoding& column, const CellValues& cells) {
  constexpr Index most_cuts = 2'000;
  const std::vector<double> values = cells.column(number);
  const bool is_category = encoder_of(column).reads_categories;
  const Index bins = std::clamp<Index>(cells.size() / 50, 4, 48);
  std::vector<double> cuts;
  if (!is_category) {
    std::vector<double> sample;
    for (Index i = 0; i < cells.size(); i += 1 + cells.size() / most_cuts) {
      if (!std::isnan(values[i])) sample.push_back(values[i]);
    }
    std::ranges::sort(sample);
    for (Index k = 1; k < bins && !sample.empty(); ++k)
      cuts.push_back(sample[k * std::ssize(sample) / bins]);
  }
  const Index levels = is_category ? std::ssize(column.categories) : bins;
  Term term{.column = number, .codes = {}, .effects = std::vector<double>(levels + 1)};
  term.codes.reserve(values.size());
  for (const double value : values) {
    const Index code = std::isnan(value) ? levels
                       : is_category     ? static_cast<Index>(value)
                                         : std::ranges::lower_bound(cuts, value) - cuts.begin();
    term.codes.push_back(static_cast<std::int32_t>(code));
  }
  return term;
}

void backfit(std::span<Term> terms, std::vector<double>& residuals, std::span<const Index> fold_of,
             Index left_out, Index rounds) {
  for (Index round = 0; round < rounds; ++round) {
    for (Term& term : terms) term.refit(residuals, fold_of, left_out);
  }
}

}  // namespace

LevelEffects learn_level_effects(std::span<const ColumnEncoding> columns, const CellValues& cells,
                                 const Responses& responses, std::span<const Index> fold_of) {
  constexpr Index rounds = 5;
  const auto has_effects = [&](Index k) {
    return columns[k].kind == ColumnEncoding::Kind::effects;
  };
  LevelEffects result{.width = std::ssize(responses) + 1};
  std::vector<Term> terms;
  for (const bool wanted : {false, true}) {
    for (Index k = 0; k < std::ssize(columns); ++k) {
      if (has_effects(k) != wanted || columns[k].kind == ColumnEncoding::Kind::label) continue;
      terms.push_back(term_of(k, columns[k], cells));
      if (!wanted) continue;
      result.tables[k].assign(LevelEffects::folds + 1,
                              std::vector<float>(columns[k].categories.size() * result.width));
    }
  }
  const std::span own = std::span(terms).last(result.tables.size());

  for (Index response = 0; response < std::ssize(responses); ++response) {
    std::vector<double> residuals = responses[response];
    for (Term& term : terms) std::ranges::fill(term.effects, 0);
    backfit(terms, residuals, fold_of, LevelEffects::folds, rounds);

    // The other columns have many rows a level, so their effects can serve every fold.
    for (Index fold = LevelEffects::folds; fold >= 0; --fold) {
      backfit(own, residuals, fold_of, fold, own.size() > 1 ? rounds : 1);
      for (const Term& term : own) {
        std::vector<float>& table = result.tables[term.column][fold];
        for (Index level = 0; level * result.width < std::ssize(table); ++level) {
          table[level * result.width + response] = static_cast<float>(term.effects[level]);
          table[(level + 1) * result.width - 1] +=
              static_cast<float>(std::sqrt(term.errors[level]) / std::ssize(responses));
        }
      }
    }
  }
  return result;
}

}  // namespace dubito
