#include "app/networks/warm_start.h"

#include <algorithm>
#include <cmath>

#include "app/boosted/splines.h"
#include "app/describe.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/columns/column_encoder.h"
#include "ops/compute.h"
#include "predictive/parameters.h"

namespace dubito {
namespace {

/// What each feature means, in words that do not depend on the other columns and levels.
std::vector<std::string> feature_meanings(const Encoding& encoding) {
  std::vector<std::string> meanings;
  for (const ColumnEncoding& column : encoding.columns) {
    std::vector<std::string> levels;
    if (column.kind == ColumnEncoding::Kind::category) levels = column.categories;
    for (const double level : column.array("common"))
      levels.push_back(column.categories.at(static_cast<std::size_t>(level)));
    if (column.missing_indicator) levels.emplace_back();
    for (Index i = 0; i < column.feature_count() - std::ssize(levels); ++i)
      meanings.push_back(fmt::format("{}\n{}", column.name, i));
    for (const std::string& level : levels) meanings.push_back(column.name + "\n=" + level);
  }
  return meanings;
}

std::vector<std::string> spline_names(const Encoding& encoding) {
  std::vector<std::string> names;
  for (const Spline& spline : splines_of(encoding)) names.push_back(spline.name);
  return names;
}

const ColumnEncoding* column_named(const Encoding& encoding, const std::string& name) {
  const auto found = std::ranges::find(encoding.columns, name, &ColumnEncoding::name);
  return found == encoding.columns.end() ? nullptr : &*found;
}

class WeightTransfer {
 public:
  WeightTransfer(const PosteriorContents& earlier, const Encoding& encoding)
      : before_(*earlier.encoding), after_(encoding) {
    for (const auto& [name, draws] : earlier.table) {
      // Units are numbered anew by each fit, and their effects are soon learnt.
      if (name.starts_with(':') || name.starts_with("unit.")) continue;
      copy_row(draws, earlier.stored_rows() - 1, values_[name]);
    }
  }

  /// The parameters, flattened.
  Data run() && {
    match_lines("hidden1", feature_meanings(before_), feature_meanings(after_));
    rescale_numbers();
    move_splines();
    match_lines("splines", spline_names(before_), spline_names(after_));
    Data start;
    for (auto& [name, values] : values_) start[name] = Tensor({std::ssize(values)}, values);
    return start;
  }

 private:
  /// What is new starts with no weight, behind an open gate.
  void match_lines(const std::string& layer, const std::vector<std::string>& before,
                   const std::vector<std::string>& after) {
    std::map<std::string_view, Index> places;
    for (Index i = 0; i < std::ssize(before); ++i) places[before[i]] = i;
    for (const std::string& name : {layer + ".weight", layer + ".gate:log"}) {
      if (!values_.contains(name) || before.empty()) continue;
      const Index width = std::ssize(values_[name]) / std::ssize(before);
      std::vector<double> lines(after.size() * width);
      for (Index i = 0; i < std::ssize(after); ++i) {
        if (const auto found = places.find(after[i]); found != places.end())
          std::copy_n(values_[name].begin() + found->second * width, width,
                      lines.begin() + i * width);
      }
      values_[name] = std::move(lines);
    }
  }

  /// The old z of a number is ratio * its new z + shift.
  [[nodiscard]] std::pair<double, double> old_scaling(const ColumnEncoding& column) const {
    const ColumnEncoding* old = column_named(before_, column.name);
    if (old == nullptr) return {1, 0};
    return {column.scaling.scale / old->scaling.scale,
            (column.scaling.centre - old->scaling.centre) / old->scaling.scale};
  }

  void rescale_numbers() {
    std::vector<double>& weights = values_["hidden1.weight"];
    std::vector<double>& biases = values_["hidden1.bias"];
    if (std::ssize(weights) != after_.column_features() * std::ssize(biases)) return;
    const auto log_factor = [&](const char* name, Index at) {
      const auto found = values_.find(name);
      return found != values_.end() && at < std::ssize(found->second) ? found->second[at] : 0;
    };
    for (Index feature = 0; const ColumnEncoding& column : after_.columns) {
      const auto [ratio, shift] = old_scaling(column);
      const double gate =
          std::exp(log_factor("hidden1.log_gain", 0) + log_factor("hidden1.gate:log", feature));
      // After a change far beyond the old range, the old line would be a wild start.
      const bool is_near = ratio < 4 && std::abs(shift) < 4;
      for (std::size_t k = 0; k < biases.size() && column.feature_count() > 0 && is_near; ++k) {
        double& weight = weights[feature * biases.size() + k];
        biases[k] += gate * weight * shift;
        weight *= ratio;
      }
      feature += column.feature_count();
    }
  }

  /// Each new knot takes the old functions' values there.
  void move_splines() {
    constexpr Index width = Spline::functions;
    const std::vector<double> table = std::exchange(values_["splines.value"], {});
    std::map<std::string, std::pair<std::span<const double>, Index>> old;
    Index lines = 0;
    for (const Spline& spline : splines_of(before_))
      old[spline.name] = {spline.knots, std::exchange(lines, lines + std::ssize(spline.knots))};
    if (lines * width != std::ssize(table)) old.clear();

    std::vector<double>& moved = values_["splines.value"];
    for (const Spline& spline : splines_of(after_)) {
      if (!old.contains(spline.name)) {
        moved.resize(moved.size() + spline.knots.size() * width);
        continue;
      }
      const auto [knots, first] = old[spline.name];
      const auto [ratio, shift] = old_scaling(*spline.column);
      for (const double knot : spline.knots) {
        const double z = ratio * knot + shift;
        const Index below =
            std::upper_bound(knots.begin() + 1, knots.end() - 1, z) - knots.begin() - 1;
        const double share =
            std::clamp((z - knots[below]) / (knots[below + 1] - knots[below]), 0.0, 1.0);
        const double* line = &table[(first + below) * width];
        for (Index k = 0; k < width; ++k)
          moved.push_back(std::lerp(line[k], line[width + k], share));
      }
    }
  }

  const Encoding& before_;
  const Encoding& after_;
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace

FitOptions warm_start(const PosteriorContents& earlier, const NetworkProblem& problem, Index rows,
                      FitOptions options, const Console& console) {
  const Encoding& before = *earlier.encoding;
  const Encoding& after = problem.encoding;
  if (before.classes != after.classes || before.targets.size() != after.targets.size()) {
    fail("the model of --from is for {}, but this is {}. Fit afresh.", describe_task(before),
         describe_task(after));
  }
  const Index known = earlier.record.rows;
  if (rows < known) {
    console.warn(fmt::format(
        "the earlier model had {}, and the new one will know only these {}. To add to what it "
        "knew, pass its rows too.",
        counted(known, "row"), rows));
  }
  const Data all = WeightTransfer(earlier, after).run();
  for (const Site& site : problem.model.sites()) {
    for (const std::string& name : {site.name, site.name + ":log"}) {
      const auto found = all.find(name);
      if (found != all.end() && found->second.size() == element_count(site.value.shape()))
        options.start[name] = reshaped(found->second, site.value.shape());
    }
  }

  // The more of the rows are new, the further the chain has to go.
  const double news = 1 - static_cast<double>(std::min(known, rows)) / static_cast<double>(rows);
  options.steps = options.steps.value_or(1'000 * std::max(std::lround(24 * news * news), 6L));
  return options;
}

}  // namespace dubito
