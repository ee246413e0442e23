#include "app/tables/prepare.h"

#include <algorithm>
#include <cmath>

#include "app/datasets/holdout_split.h"
#include "app/tables/categories.h"
#include "app/tables/cycles.h"
#include "app/tables/dependence/dependence.h"
#include "app/tables/interactions.h"
#include "app/tables/level_effects.h"
#include "app/tables/outside_limits.h"
#include "app/tables/probe.h"
#include "core/key.h"
#include "core/system/resources.h"
#include "core/text.h"
#include "criticism/profiles.h"
#include "encoding/features.h"
#include "encoding/learn/learn.h"

namespace dubito {
namespace {

using Kind = ColumnEncoding::Kind;

/// Past these, a step sees an effect too seldom to sample it, and a stock network is too small to
/// learn the units by heart.
constexpr Index most_units = 5'000;
constexpr Index most_rows_with_units = 200'000;
constexpr Index most_classes_with_units = 20;

/// Whether the gaps are many, or the target of their rows is three standard errors from its mean.
bool gaps_can_teach(std::span<const double> values, const Responses& responses) {
  constexpr Index enough_gaps = 30;
  const auto gaps = std::ranges::count_if(values, [](double value) { return std::isnan(value); });
  if (gaps >= enough_gaps || 10 * gaps >= std::ssize(values)) return true;
  return gaps >= 3 && std::ranges::any_of(responses, [&](const std::vector<double>& response) {
           double sum = 0;
           for (std::size_t i = 0; i < values.size(); ++i)
             sum += std::isnan(values[i]) ? response[i] : 0;
           return sum * sum > 9 * static_cast<double>(gaps);
         });
}

class Preparation {
 public:
  Preparation(Encoding encoding, TableRows rows, const PrepareOptions& options)
      : set_{.encoding = std::move(encoding)},
        encoding_(set_.encoding),
        all_(std::move(rows)),
        options_(options),
        dependence_(find_dependence(encoding_, all_)),
        cells_(all_.cells.pick(dependence_.distinct)) {
    set_.rows = cells_.rows;
    set_.training.targets =
        picked(all_.targets, dependence_.distinct, std::ssize(encoding_.targets));
  }

  TrainingSet run() && {
    if (const Index copies = all_.cells.size() - cells_.size(); copies > 0) {
      set_.remarks.push_back(fmt::format("Passed over {} of other rows, which {} no new evidence.",
                                         counted(copies, "duplicate"), copies == 1 ? "is" : "are"));
      rescale_without_copies();
    }
    if (dependence_.units) use_units(*dependence_.units);
    if (!options_.is_imported) learn_columns();
    encoding_.limits = learn_outside_limits(encoding_.columns, cells_, set_.groups);
    add_profiles();
    set_.training.inputs =
        options_.type == ElementType::float64 ? encode<double>() : encode<float>();
    return std::move(set_);
  }

 private:
  /// Made when they are first needed.
  const Responses& responses() {
    if (!responses_.empty()) return responses_;
    std::vector<double> targets = set_.training.targets;
    const auto exposure =
        std::ranges::find(encoding_.columns, Kind::exposure, &ColumnEncoding::kind);
    for (Index i = 0; exposure != encoding_.columns.end() && i < cells_.size(); ++i) {
      targets[i] /= cells_.read(cells_.rows[i], exposure - encoding_.columns.begin());
    }
    return responses_ = responses_of(encoding_, targets);
  }

  /// With the copies, which new rows will have too. They count as a group.
  void add_profiles() {
    const std::vector<Index> rows = spaced_rows(all_.cells.size(), 10'000);
    const CellValues sample = all_.cells.pick(rows);
    std::vector<Index> groups;
    for (std::size_t i = 0;
         i < rows.size() && (!set_.groups.empty() || cells_.size() < all_.cells.size()); ++i) {
      const Index own =
          std::ranges::lower_bound(dependence_.distinct, dependence_.originals[rows[i]]) -
          dependence_.distinct.begin();
      groups.push_back(set_.groups.empty() ? own : set_.groups[own]);
    }
    for (Index k = 0; const ColumnEncoding& column : encoding_.columns)
      set_.profiles.push_back(
          profile_of(column.name, sample.column(k++), column.reads_categories(), groups));
  }

  void rescale_without_copies() {
    for (Index k = 0; k < std::ssize(encoding_.columns); ++k) {
      ColumnEncoding& column = encoding_.columns[k];
      if (!column.is_quantity()) continue;
      std::vector<double> values = cells_.column(k);
      std::erase_if(values, [](double value) { return std::isnan(value); });
      const ColumnEncoding distinct = number_column(column.name, std::move(values), false);
      column.scaling = distinct.scaling;
      column.median = distinct.median;
    }
    const Index width = std::ssize(encoding_.targets);
    for (Index k = 0; k < width && !encoding_.classifies(); ++k) {
      std::vector<double> values(cells_.size());
      for (Index i = 0; i < cells_.size(); ++i) values[i] = set_.training.targets[i * width + k];
      encoding_.targets[k].scaling = winsorised_scaling(values);
    }
  }

  void use_units(const FoundUnits& units) {
    const Levels& levels = units.levels;
    if (levels.size() == cells_.size()) {
      for (const Index k : units.columns) encoding_.columns[k].kind = Kind::label;
      return;
    }
    set_.groups.assign(levels.codes.begin(), levels.codes.end());
    const bool are_few = levels.size() <= most_units && cells_.size() <= most_rows_with_units;
    const bool has_effect = are_few && levels.size() > 1 && !dependence_.fixes_target &&
                            !options_.is_imported &&
                            std::ssize(encoding_.classes) <= most_classes_with_units;
    if (has_effect) {
      number_units(units);
    } else if ((are_few && levels.size() > 1) || dependence_.fixes_target) {
      set_.evidence = evidence_of_groups(set_.groups);
    }
    if (units.columns.size() == 1 && (has_effect || !set_.evidence.empty()) &&
        !options_.is_imported) {
      ColumnEncoding& key = encoding_.columns[units.columns[0]];
      if (key.reads_categories() && (units.is_named || levels.size() > most_indicators) &&
          encoding_.columns.size() > 1) {
        key.kind = Kind::label;
        key.missing_indicator = false;
      }
    }

    std::vector<std::string> names;
    names.reserve(units.columns.size());
    for (const Index k : units.columns) names.push_back(encoding_.columns[k].name);
    set_.remarks.push_back(fmt::format(
        "The rows measure {}{}. Splits keep each one whole{}.", counted(levels.size(), "unit"),
        names.empty() ? "" : ", told apart by " + quoted_list(names, 4),
        has_effect              ? ", and each has an effect of its own"
        : set_.evidence.empty() ? ""
                                : ", and each counts as one row"));
  }

  /// In the order of their mean targets, so that evenly spaced units span the effects.
  void number_units(const FoundUnits& units) {
    const Levels& levels = units.levels;
    std::vector<double> means(levels.size());
    std::vector<Index> members(levels.size());
    for (Index i = 0; i < cells_.size(); ++i) {
      means[levels.codes[i]] +=
          responses().front()[i] / static_cast<double>(levels.counts[levels.codes[i]]);
      members[levels.codes[i]] = i;
    }
    std::vector<Index> order = every_row(levels.size());
    std::ranges::sort(order, {}, [&](Index unit) { return std::pair(means[unit], members[unit]); });

    encoding_.units.columns = units.columns;
    unit_numbers_.resize(order.size());
    std::vector<double> values(encoding_.columns.size());
    for (const Index unit : order) {
      cells_.row(members[unit], values);
      unit_numbers_[unit] = std::ssize(encoding_.units.keys);
      // No row is to find a unit that has no label.
      const bool is_labelled =
          !units.is_named || (!units.columns.empty() && !std::isnan(values[units.columns[0]]));
      encoding_.units.keys.push_back(is_labelled ? unit_key(units.columns, values) : 0);
    }
  }

  void learn_columns() {
    encoding_.imputes = true;
    for (Index k = 0; k < std::ssize(encoding_.columns); ++k) {
      ColumnEncoding& column = encoding_.columns[k];
      const bool has_cycles = column.format == ColumnEncoding::Format::date ||
                              column.format == ColumnEncoding::Format::time;
      if (!column.missing_indicator && !column.reads_categories() && !has_cycles) continue;
      const std::vector<double> values = cells_.column(k);
      column.has_few_gaps = column.missing_indicator && !gaps_can_teach(values, responses());
      if (has_cycles) learn_cycles(column, values, responses());
      if (!column.reads_categories()) continue;
      learn_category(column, values, options_.match_case);
      column.expects_new |= column.kind == Kind::label;
      if (column.kind == Kind::category) continue;
      std::vector<double> levels =
          interacting_levels(encoding_.columns, k, cells_, responses(), encoding_.classifies());
      if (!levels.empty()) column.arrays["common"] = std::move(levels);
    }
    if (std::ranges::count(encoding_.columns, Kind::effects, &ColumnEncoding::kind) > 0)
      learn_effects();
  }

  void learn_effects() {
    // Where the network has the units in hand, a unit's rows must not vouch for each other.
    const bool by_unit = !encoding_.units.keys.empty() || !set_.evidence.empty();
    for (Index i = 0; i < cells_.size(); ++i) {
      const Index owner = by_unit ? first_of_unit(i) : i;
      fold_of_.push_back(
          static_cast<Index>(Key(owner).with("effects").bits() % LevelEffects::folds));
    }
    effects_ = learn_level_effects(encoding_.columns, cells_, responses(), fold_of_);
    for (const auto& [k, tables] : effects_.tables) {
      std::vector<double>& stored = encoding_.columns[k].arrays["effects"];
      for (const float effect : tables.back())
        stored.push_back(std::round(effect * 1e4) / 1e4 + 0.0);
    }
  }

  /// Unlike its code, that does not depend on how the unit is spelled.
  Index first_of_unit(Index row) {
    if (firsts_.empty()) {
      firsts_.resize(dependence_.units->levels.size());
      for (Index i = cells_.size() - 1; i >= 0; --i) firsts_[set_.groups[i]] = i;
    }
    return firsts_[set_.groups[row]];
  }

  /// A row is recognised later by the features that prediction gives it, which fitting then alters.
  template <class Real>
  Tensor encode() {
    RowFeatures predicting(encoding_);
    RowFeatures fitting(encoding_, RowFeatures::Use::fitting);
    const Index width = fitting.width();
    require_memory(
        static_cast<double>(cells_.size() * width) * sizeof(Real),
        fmt::format("encoding {} as {}", counted(cells_.size(), "row"), counted(width, "feature")),
        "Use fewer rows, or --drop the columns that have the most categories.");
    std::vector<Index> starts{0};
    for (const ColumnEncoding& column : encoding_.columns)
      starts.push_back(starts.back() + column.feature_count());

    std::vector<Real> features(cells_.size() * width);
    std::vector<double> values(encoding_.columns.size());
    std::vector<double> own(width);
    std::vector<std::uint64_t> fingerprints;
    const std::size_t targets = encoding_.targets.size();
    for (Index i = 0; i < cells_.size(); ++i) {
      const std::span row = std::span(features).subspan(i * width, width);
      const auto store = [&] {
        std::ranges::transform(own, row.begin(), [](double x) { return static_cast<Real>(x); });
      };
      cells_.row(i, values);
      predicting.encode(values, own.data());
      store();
      fingerprints.push_back(row_fingerprint(
          std::as_bytes(row), std::span(set_.training.targets).subspan(i * targets, targets)));
      if (std::ranges::min(own) <= unknown_feature) {
        fitting.encode(values, own.data());
        store();
      }
      for (const auto& [k, tables] : effects_.tables) {
        if (std::isnan(values[k])) continue;
        std::copy_n(&tables[fold_of_[i]][static_cast<Index>(values[k]) * effects_.width],
                    effects_.width, &row[starts[k]]);
      }
      if (!unit_numbers_.empty()) row.back() = static_cast<Real>(unit_numbers_[set_.groups[i]]);
    }

    set_.fitted = FittedRows::of(fingerprints);
    set_.fingerprint = 0;
    for (const Index original : dependence_.originals) {
      *set_.fingerprint += fingerprints[std::ranges::lower_bound(dependence_.distinct, original) -
                                        dependence_.distinct.begin()];
    }
    return {{cells_.size(), width}, std::move(features)};
  }

  TrainingSet set_;
  Encoding& encoding_;
  TableRows all_;
  const PrepareOptions& options_;
  RowDependence dependence_;
  CellValues cells_;  ///< The distinct rows.

  Responses responses_;
  std::vector<Index> unit_numbers_;
  std::vector<Index> firsts_;
  std::vector<Index> fold_of_;
  LevelEffects effects_;
};

}  // namespace

TrainingSet prepare_table(Encoding encoding, TableRows rows, const PrepareOptions& options) {
  return Preparation(std::move(encoding), std::move(rows), options).run();
}

}  // namespace dubito
