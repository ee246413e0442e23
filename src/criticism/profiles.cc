#include "criticism/profiles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace dubito {
namespace {

/// Each lies midway between two values, so that rounding moves no tied rows across it.
std::vector<double> quantile_edges(std::span<const double> sorted) {
  constexpr std::array levels{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};
  std::vector<double> edges;
  if (sorted.empty()) return edges;
  for (const double level : levels) {
    const double value =
        sorted[static_cast<std::size_t>(level * static_cast<double>(sorted.size()))];
    const auto [first, end] = std::ranges::equal_range(sorted, value);
    const auto upper = end != sorted.end() ? end : first;
    if (upper != sorted.begin()) edges.push_back(std::midpoint(upper[-1], *upper));
  }
  // Nothing lay beyond these, which also tells when a constant has changed.
  edges.push_back(sorted.front() - 1e-6 * std::abs(sorted.front()) - 1e-30);
  edges.push_back(sorted.back() + 1e-6 * std::abs(sorted.back()));
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

/// A level of a few rows is pooled with new ones, since its share here overstates its future.
std::vector<double> common_levels(std::span<const double> values) {
  constexpr std::size_t most_levels = 30;
  std::map<double, Index> counts;
  for (const double value : values) ++counts[value];
  std::vector<double> levels;
  for (const auto& [level, count] : counts) {
    if (level >= 0 && (count >= 10 || counts.size() <= most_levels)) levels.push_back(level);
  }
  std::ranges::stable_sort(levels, std::greater(), [&](double level) { return counts.at(level); });
  levels.resize(std::min(levels.size(), most_levels));
  std::ranges::sort(levels);
  return levels;
}

/// Between two coins.
double divergence(double p, double q) {
  const auto term = [](double a, double b) { return a > 0 && b > 0 ? a * std::log(a / b) : 0; };
  return term(p, q) + term(1 - p, 1 - q);
}

/// Kish's 1 + (m - 1) rho, where rho is the highest correlation within groups of any part's mark.
double design_effect_of(const Profile& profile, std::span<const double> values,
                        std::span<const Index> groups) {
  double highest = 1;
  for (std::size_t bin = 0; bin < profile.shares.size(); ++bin) {
    const bool is_range = !profile.has_levels && bin < profile.edges.size();
    const double share = std::reduce(profile.shares.begin() + (is_range ? 0 : bin),
                                     profile.shares.begin() + bin + 1);
    if (share < 0.02 || share > 0.98) continue;
    std::vector<double> sums(std::ranges::max(groups) + 1);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t own = profile.bin_of(values[i]);
      sums[groups[i]] += ((is_range ? own <= bin : own == bin) ? 1 : 0) - share;
    }
    const double variance = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
    highest = std::max(highest, variance / (profile.rows * share * (1 - share)));
  }
  return highest;
}

}  // namespace

Profile profile_of(std::string name, const std::vector<double>& values, bool has_levels,
                   std::span<const Index> groups) {
  std::vector<double> known = values;
  std::erase_if(known, [](double x) { return std::isnan(x); });
  std::ranges::sort(known);
  Profile profile{.name = std::move(name),
                  .has_levels = has_levels,
                  .edges = has_levels ? common_levels(known) : quantile_edges(known),
                  .rows = static_cast<double>(values.size())};
  profile.shares.resize(profile.edges.size() + 2);
  for (const double value : values) ++profile.shares[profile.bin_of(value)];
  for (double& share : profile.shares) share /= profile.rows;
  if (!groups.empty()) profile.design_effect = design_effect_of(profile, values, groups);
  return profile;
}

double usual_group_size(std::span<const Index> groups) {
  if (groups.empty()) return 1;
  std::vector<double> sizes(std::ranges::max(groups) + 1);
  for (const Index group : groups) ++sizes[group];
  return std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0) /
         static_cast<double>(groups.size());
}

// Each part is a G-test of two shares, with Chernoff's bound 2 exp(-G / 2) and Bonferroni's sum.
ProfileChange change_in(const Profile& profile, std::span<const double> counts) {
  using Part = ProfileChange::Part;
  ProfileChange largest{.name = profile.name};
  double strongest = -1;
  const auto test = [&](Part part, double edge, std::size_t first, std::size_t end) {
    // Any other part is a share of the rows that have a value.
    const auto share_and_rows = [&](std::span<const double> all, double factor) {
      const double whole = std::reduce(all.begin(), all.end() - (part == Part::missing ? 0 : 1));
      return std::pair(std::min(std::reduce(all.begin() + first, all.begin() + end) / whole, 1.0),
                       whole * factor / profile.design_effect);
    };
    const auto [before, earlier_rows] = share_and_rows(profile.shares, profile.rows);
    const auto [now, rows] = share_and_rows(counts, 1);
    if (earlier_rows == 0 || rows == 0) return;
    const double pooled = (earlier_rows * before + rows * now) / (earlier_rows + rows);
    const double half_g =
        earlier_rows * divergence(before, pooled) + rows * divergence(now, pooled);
    if (half_g <= strongest) return;
    strongest = half_g;
    const double size = 2 * std::abs(std::asin(std::sqrt(now)) - std::asin(std::sqrt(before)));
    const double p_value = 2 * std::exp(-half_g) * static_cast<double>(counts.size());
    largest = {profile.name, part, edge, before, now, size, std::min(p_value, 1.0)};
  };
  const std::size_t edges = profile.edges.size();
  test(Part::missing, 0, edges + 1, edges + 2);
  if (profile.has_levels) test(Part::other_levels, 0, edges, edges + 1);
  for (std::size_t k = 0; k < edges; ++k) {
    if (profile.has_levels) {
      test(Part::level, profile.edges[k], k, k + 1);
    } else {
      test(Part::above, profile.edges[k], k + 1, edges + 1);
    }
  }
  return largest;
}

}  // namespace dubito
