#include "inference/chains/sample_stats.h"

#include <algorithm>
#include <array>
#include <utility>

namespace dubito {
namespace {

using Series = std::vector<double> Readings::*;

constexpr auto series_names =
    std::to_array<std::pair<const char*, Series>>({{"lp", &Readings::log_densities},
                                                   {"energy", &Readings::energies},
                                                   {"acceptance_rate", &Readings::acceptances},
                                                   {"diverging", &Readings::diverged}});

/// Thinning must not hide a divergence, so a draw takes the blame for any since the last draw.
Tensor at_kept_steps(const Recipe& recipe, std::span<const Readings> chains, Series series) {
  std::vector<double> values;
  values.reserve(chains.size() * recipe.kept.size());
  for (const Readings& chain : chains) {
    auto unread = (chain.*series).begin();
    for (const Index step : recipe.kept) {
      const auto own = (chain.*series).begin() + (step - recipe.warmup);
      const bool blamed = series == &Readings::diverged && unread < own;
      values.push_back(blamed ? *std::max_element(unread, own + 1) : *own);
      unread = own + 1;
    }
  }
  const Index count = std::ssize(values);
  return {{count}, std::move(values)};
}

}  // namespace

Data sample_stats(const Recipe& recipe, std::span<const Readings> readings) {
  const auto saw_every_step = [&](const Readings& chain) {
    return std::ssize(chain.energies) == recipe.steps - recipe.warmup;
  };
  if (recipe.kept.empty() || recipe.kept.front() < recipe.warmup) return {};
  for (const Recipe& block : recipe.parts()) {
    const std::span<const Readings> chains = readings.first(block.chains);
    readings = readings.subspan(block.chains);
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
