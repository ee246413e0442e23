// The table of a posterior's marginals.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"
#include "criticism/chains/mixing.h"
#include "dubito/criticism.h"
#include "ops/families/noise.h"
#include "posterior/contents.h"
#include "posterior/element_names.h"

namespace dubito {
namespace {

/// Interpolates between the sorted draws, as NumPy and R do by default.
double quantile(std::span<const double> sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

Marginal marginal_of(std::vector<double> draws, std::span<const double> probabilities,
                     std::optional<MixingMeter>& meter) {
  Marginal marginal;
  // An element that never varies, such as a certain indicator, has no mixing to measure.
  if (meter && std::ranges::count(draws, draws[0]) < std::ssize(draws)) {
    const Mixing mixing = meter->measure(draws);
    marginal.r_hat = mixing.r_hat;
    marginal.ess = mixing.ess;
  }
  const auto count = static_cast<double>(draws.size());
  marginal.mean = std::accumulate(draws.begin(), draws.end(), 0.0) / count;
  double squares = 0;
  for (const double draw : draws) squares += (draw - marginal.mean) * (draw - marginal.mean);
  marginal.std = std::sqrt(squares / std::max(count - 1, 1.0));
  std::sort(draws.begin(), draws.end(),
            [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
  for (const double p : probabilities) marginal.quantiles.push_back(quantile(draws, p));
  return marginal;
}

/// Whether the stored rows are chains long enough to judge, as the fit's own checks found them.
bool has_chains(const PosteriorContents& contents) {
  return contents.health && (contents.health->latent_r_hat || contents.health->prediction_r_hat) &&
         contents.stored_rows() / std::max<Index>(contents.record.chains, 1) >=
             MixingMeter::fewest_draws;
}

void add_site(const Posterior& posterior, const std::string& site, const SummaryOptions& options,
              Summary& summary) {
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  const auto latent = contents.latents.find(site);
  const bool guided = latent != contents.latents.end() && has_noise({&latent->second, 1});
  const Tensor draws = posterior.sample(
      site, {.draws = guided ? options.draws : contents.stored_rows(), .seed = options.seed});
  const Index count = draws.shape()[0];
  const Index size = draws.size() / count;

  std::optional<MixingMeter> meter;
  const Index chains = contents.record.chains;
  if (!guided && has_chains(contents) && chains > 0 && count % chains == 0) {
    meter.emplace(chains, count / chains);
  }
  const std::vector<std::string> names =
      element_names(site, without_first_axis(draws.shape()), contents.dimensions);
  std::vector<double> series(count);
  for (Index element = 0; element < size; ++element) {
    for (Index i = 0; i < count; ++i) series[i] = draws[i * size + element];
    summary.marginals.push_back(marginal_of(series, options.probabilities, meter));
    summary.marginals.back().name = names[element];
  }
}

/// To a hundredth of the standard deviation or so, which is all that the draws can support.
std::string figure(double value, const Marginal& marginal) {
  const double digits = 2 - std::floor(std::log10(marginal.std));
  if (!(digits >= -6 && digits <= 8) || std::abs(value) >= 1e9) return fmt::format("{:.4g}", value);
  return fmt::format("{:.{}f}", value, static_cast<int>(std::max(digits, 0.0)));
}

}  // namespace

Summary summarise(const Posterior& posterior, const SummaryOptions& options) {
  for (const double p : options.probabilities) {
    if (!(p >= 0 && p <= 1)) fail("summarise: a probability is {}, but must be from 0 to 1.", p);
  }
  Summary summary{.probabilities = options.probabilities};
  for (const std::string& site : options.sites) add_site(posterior, site, options, summary);
  if (!options.sites.empty()) return summary;
  for (const auto& [site, value] : PosteriorContents::of(posterior).latents) {
    if (!value.per_row()) add_site(posterior, site, options, summary);
  }
  return summary;
}

const Marginal& Summary::at(const std::string& name) const {
  const auto found = std::ranges::find(marginals, name, &Marginal::name);
  if (found != marginals.end()) return *found;
  std::vector<std::string> known;
  known.reserve(marginals.size());
  for (const Marginal& marginal : marginals) known.push_back(marginal.name);
  fail("the summary has no marginal \"{}\".{}", name, suggestion(name, known));
}

std::string Summary::text() const {
  const bool mixing =
      std::ranges::any_of(marginals, [](const Marginal& m) { return m.r_hat.has_value(); });
  std::vector<std::vector<std::string>> lines{{"", "mean", "sd"}};
  for (const double p : probabilities) lines[0].push_back(fmt::format("{:g}%", 100 * p));
  if (mixing) lines[0].insert(lines[0].end(), {"R-hat", "ESS"});
  for (const Marginal& marginal : marginals) {
    std::vector cells{printable(marginal.name), figure(marginal.mean, marginal),
                      figure(marginal.std, marginal)};
    for (const double value : marginal.quantiles) cells.push_back(figure(value, marginal));
    if (marginal.r_hat && marginal.ess) {
      cells.push_back(fmt::format("{:.3f}", *marginal.r_hat));
      cells.push_back(fmt::format("{:.0f}", *marginal.ess));
    }
    lines.push_back(std::move(cells));
  }

  std::vector<std::size_t> widths;
  for (const auto& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string table;
  for (const auto& cells : lines) {
    table += fmt::format("{:<{}}", cells[0], widths[0]);
    for (std::size_t i = 1; i < cells.size(); ++i) {
      table += fmt::format("  {:>{}}", cells[i], widths[i]);
    }
    table += '\n';
  }
  return table;
}

}  // namespace dubito
