#include "app/info/relevance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/describe.h"
#include "core/text.h"
#include "inference/methods/methods.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

constexpr const char* gate_site = "hidden1.gate";
constexpr const char* gain_site = "hidden1.log_gain";
constexpr const char* weight_site = "hidden1.weight";

bool gates_columns(const PosteriorContents& contents) {
  const auto& latents = contents.latents;
  if (!contents.encoding || contents.encoding->kind != Encoding::Kind::table ||
      !latents.contains(gate_site) || !latents.contains(gain_site) ||
      !latents.contains(weight_site)) {
    return false;
  }
  const Shape features{contents.encoding->column_features()};
  const Shape& matrix = latents.at(weight_site).shape();
  return latents.at(gate_site).shape() == features && matrix.size() == 2 &&
         matrix[0] == features[0];
}

/// The squared length of each feature's gated weights. A gate that the data says little about has
/// a heavy tail, so this is the median over the draws.
std::vector<double> feature_powers(const Posterior& posterior) {
  const DrawOptions options{.draws = 100, .threads = 1};
  const Tensor gates = posterior.sample(gate_site, options);
  const Tensor gains = posterior.sample(gain_site, options);
  const Tensor weights = posterior.sample(weight_site, options);
  const Index draws = weights.shape()[0];
  const Index features = weights.shape()[1];
  const Index units = weights.shape()[2];
  std::vector<double> medians;
  for (Index feature = 0; feature < features; ++feature) {
    std::vector<double> powers(draws);
    for (Index draw = 0; draw < draws; ++draw) {
      const Index row = draw * features + feature;
      const double gate = std::exp(gains[draw]) * gates[row];
      for (Index i = 0; i < units; ++i)
        powers[draw] += std::pow(gate * weights[row * units + i], 2);
      if (!std::isfinite(powers[draw])) powers[draw] = 0;
    }
    std::sort(powers.begin(), powers.end());
    medians.push_back(powers[draws / 2]);
  }
  return medians;
}

/// Laplace's draws mean something only through its linearisation. Their mean is the mode.
Posterior at_mean(PosteriorContents contents) {
  const Index rows = contents.stored_rows();
  for (auto& [name, draws] : contents.table) {
    std::vector<double> mean(draws.size() / rows);
    for (Index i = 0; i < draws.size(); ++i)
      mean[i % std::ssize(mean)] += draws[i] / static_cast<double>(rows);
    draws = Tensor(draws.rows(0, 1).shape(), mean);
  }
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace

std::vector<Relevance> rank_inputs(const Posterior& posterior) {
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (!gates_columns(contents)) return {};
  const std::vector<double> powers = feature_powers(
      method_traits(contents.record.method).linearises ? at_mean(contents) : posterior);
  std::vector<Relevance> ranking;
  double total = 0;
  auto power = powers.begin();
  for (const ColumnEncoding& column : contents.encoding->columns) {
    // Each feature counts by about its variance: 1 for a number, and 1/k for one of k indicators.
    if (column.feature_count() == 0) continue;
    const bool is_number = column.kind != ColumnEncoding::Kind::category;
    const double indicators = is_number ? 4 : static_cast<double>(column.feature_count());
    double variance = 0;
    for (Index i = 0; i < column.feature_count(); ++i) {
      variance += *power++ / (is_number && i == 0 ? 1 : indicators);
    }
    ranking.push_back({.column = column.name, .share = std::sqrt(variance)});
    total += ranking.back().share;
  }
  if (!std::isnormal(total)) return {};
  for (Relevance& entry : ranking) entry.share /= total;
  std::ranges::stable_sort(ranking, std::greater(), &Relevance::share);
  return ranking;
}

std::string describe_relevance(const std::vector<Relevance>& ranking) {
  constexpr std::size_t most_lines = 20;
  if (ranking.empty()) return "";
  std::vector<std::vector<std::string>> lines;
  double rest = 0;
  for (const auto& [column, share] : ranking) {
    if (lines.size() < most_lines) {
      lines.push_back({in_quotes(column), fmt::format("{:5.1f}%", 100 * share)});
    } else {
      rest += share;
    }
  }
  if (ranking.size() > most_lines) {
    lines.push_back({counted(std::ssize(ranking) - most_lines, "more column"),
                     fmt::format("{:5.1f}%", 100 * rest)});
  }
  return "Relevance\n" + aligned(lines);
}

}  // namespace dubito
