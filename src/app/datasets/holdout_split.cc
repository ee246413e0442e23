#include "app/datasets/holdout_split.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "app/datasets/training_set.h"
#include "core/fail.h"
#include "core/key.h"
#include "core/text.h"

namespace dubito {
namespace {

/// Whole groups in a random order, each if it brings the number of rows closer to `count`.
std::vector<Index> held_groups(const std::vector<std::vector<Index>>& groups, Index count,
                               Key key) {
  if (groups.size() < 2) {
    fail("--holdout keeps each group on one side, but all the rows are of one group.");
  }
  std::vector<Index> order = every_row(std::ssize(groups));
  std::ranges::sort(order, {}, [&](Index group) { return key.with(group).bits(); });
  std::vector<Index> held;
  std::size_t taken = 0;
  for (const Index group : order) {
    const std::vector<Index>& members = groups[group];
    if (std::ssize(members) >= 2 * (count - std::ssize(held))) continue;
    held.insert(held.end(), members.begin(), members.end());
    if (++taken + 1 == groups.size()) break;
  }
  if (!held.empty()) return held;
  return groups[std::ranges::min(order, {}, [&](Index group) { return groups[group].size(); })];
}

std::vector<Index> held_rows(Index all, Index count, Key key) {
  std::vector<Index> order = every_row(all);
  std::nth_element(order.begin(), order.begin() + count, order.end(),
                   [&](Index a, Index b) { return key.with(a).bits() < key.with(b).bits(); });
  order.resize(count);
  return order;
}

}  // namespace

HoldoutSplit split_for_holdout(const Dataset& dataset, const FitCommand& command) {
  if (!command.holdout) return {.training = dataset.rows};
  const Index all = std::ssize(dataset.rows);
  const Index count = std::llround(*command.holdout * static_cast<double>(all));
  if (count < 1 || all - count < 2) {
    fail("--holdout {} sets aside {} of {}, but must take at least 1 and leave at least 2.",
         *command.holdout, count, counted(all, "row"));
  }
  if (!dataset.times.empty()) {
    return forward_splits(dataset, std::vector{all - count}, "--holdout").front();
  }
  const Key key = Key(command.options.seed).with("holdout");
  const std::vector<std::vector<Index>> groups = grouped_positions(dataset);
  std::vector<bool> is_held(dataset.all_rows);
  for (const Index position :
       groups.empty() ? held_rows(all, count, key) : held_groups(groups, count, key)) {
    is_held[dataset.rows[position]] = true;
  }
  return checked_split(split_by(dataset, is_held), "--holdout, in whole groups,");
}

HoldoutSplit split_by(const Dataset& dataset, const std::vector<bool>& is_tested) {
  HoldoutSplit parts;
  for (const Index row : dataset.rows) {
    (is_tested[row] ? parts.held_out : parts.training).push_back(row);
  }
  return parts;
}

HoldoutSplit split_without_leaks(const Dataset& dataset, const std::vector<bool>& is_tested) {
  HoldoutSplit parts = split_by(dataset, is_tested);
  if (!dataset.times.empty()) {
    double first = std::numeric_limits<double>::infinity();
    for (const Index row : parts.held_out) first = std::min(first, dataset.times[row]);
    std::erase_if(parts.training, [&](Index row) { return dataset.times[row] >= first; });
  }
  if (dataset.has_group_column) {
    const std::vector<Index> groups = dataset.groups();
    std::unordered_set<Index> tested;
    for (const Index row : parts.held_out) tested.insert(groups[row]);
    std::erase_if(parts.training, [&](Index row) { return tested.contains(groups[row]); });
  }
  return parts;
}

HoldoutSplit checked_split(HoldoutSplit split, std::string_view place) {
  if (split.held_out.empty() || split.training.size() < 2) {
    fail("{} leaves {} to fit and {} to test on, but must leave at least 2 and 1.", place,
         counted(std::ssize(split.training), "row"), split.held_out.size());
  }
  return split;
}

std::vector<std::vector<Index>> grouped_positions(const Dataset& dataset) {
  const std::vector<Index> numbers = dataset.groups ? dataset.groups() : std::vector<Index>();
  if (numbers.empty()) return {};
  std::unordered_map<Index, std::size_t> places;
  std::vector<std::vector<Index>> groups;
  for (Index position = 0; const Index row : dataset.rows) {
    const auto [place, is_new] = places.try_emplace(numbers[row], groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(position++);
  }
  if (groups.size() == dataset.rows.size()) groups.clear();
  return groups;
}

std::vector<HoldoutSplit> forward_splits(const Dataset& dataset, std::span<const Index> starts,
                                         std::string_view flag) {
  std::vector<Index> order = dataset.rows;
  std::ranges::sort(order, {}, [&](Index row) { return dataset.times[row]; });
  std::vector<Index> changes;
  for (Index i = 1; i < std::ssize(order); ++i) {
    if (dataset.times[order[i]] != dataset.times[order[i - 1]]) changes.push_back(i);
  }
  if (changes.size() < starts.size()) {
    fail("{} only looks forward, which takes {} different times, but --time has {}.", flag,
         starts.size() + 1, changes.size() + 1);
  }
  std::vector<Index> cuts;
  auto first = changes.begin();
  for (const Index start : starts) {
    // Each later start needs a change of its own.
    const auto last = changes.end() - (std::ssize(starts) - std::ssize(cuts) - 1);
    first = std::ranges::min_element(first, last, {}, [&](Index i) { return std::abs(i - start); });
    cuts.push_back(*first++);
  }
  cuts.push_back(std::ssize(order));

  const std::string place = fmt::format("{}, with only earlier rows{} to fit,", flag,
                                        dataset.has_group_column ? " of untested groups" : "");
  std::vector<HoldoutSplit> splits;
  for (std::size_t k = 0; k < starts.size(); ++k) {
    std::vector<bool> is_tested(dataset.all_rows);
    for (Index i = cuts[k]; i < cuts[k + 1]; ++i) is_tested[order[i]] = true;
    splits.push_back(checked_split(split_without_leaks(dataset, is_tested), place));
  }
  return splits;
}

std::vector<Index> every_row(Index rows) {
  std::vector<Index> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace dubito
