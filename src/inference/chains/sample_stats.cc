#include "inference/chains/sample_stats.h"

#include <algorithm>
#include <array>
#include <utility>

namespace dubito {
namespace {

using Series = std::vector<double> SamplerStatistics::*;

constexpr auto series_names = std::to_array<std::pair<const char*, Series>>(
    {{"lp", &SamplerStatistics::log_densities},
     {"energy", &SamplerStatistics::energies},
     {"acceptance_rate", &SamplerStatistics::acceptances},
     {"diverging", &SamplerStatistics::diverged}});

/// Thinning must not hide a divergence, so a draw takes the blame for any since the last draw.
Tensor at_kept_steps(const Recipe& recipe, std::span<const SamplerStatistics> chains,
                     Series series) {
  std::vector<double> values;
  values.reserve(chains.size() * recipe.kept.size());
  for (const SamplerStatistics& chain : chains) {
    auto unread = (chain.*series).begin();
    for (const Index step : recipe.kept) {
      const auto own = (chain.*series).begin() + (step - recipe.warmup);
      const bool blamed = series == &SamplerStatistics::diverged && unread < own;
      values.push_back(blamed ? *std::max_element(unread, own + 1) : *own);
      unread = own + 1;
    }
  }
  const Index count = std::ssize(values);
  return {{count}, std::move(values)};
}

}  // namespace

Data sample_stats(const Recipe& recipe, std::span<const SamplerStatistics> statistics) {
  const auto saw_every_step = [&](const SamplerStatistics& chain) {
    return std::ssize(chain.energies) == recipe.steps - recipe.warmup;
  };
  if (recipe.kept.empty() || recipe.kept.front() < recipe.warmup) return {};
  for (const Recipe& block : recipe.parts()) {
    const std::span<const SamplerStatistics> chains = statistics.first(block.chains);
    statistics = statistics.subspan(block.chains);
    if (chains[0].energies.empty() || !std::ranges::all_of(chains, saw_every_step)) continue;
    Data stats;
    for (const auto& [name, series] : series_names) {
      stats.emplace(name, at_kept_steps(recipe, chains, series));
    }
    return stats;
  }
  return {};
}

}  // namespace dubito
