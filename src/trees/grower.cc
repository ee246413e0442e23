#include "trees/grower.h"

#include <algorithm>
#include <cmath>

namespace dubito::trees {
namespace {

Moments operator+(const Moments& a, const Moments& b) {
  return {a.gradient + b.gradient, a.curvature + b.curvature, a.rows + b.rows, a.unused + b.unused};
}

Moments operator-(const Moments& a, const Moments& b) {
  return {a.gradient - b.gradient, a.curvature - b.curvature, a.rows - b.rows, a.unused - b.unused};
}

/// Twice the fall in loss that Newton's step would give.
float merit(const Moments& sum, float ridge) {
  return sum.gradient * sum.gradient / (std::abs(sum.curvature) + ridge);
}

}  // namespace

Grower::Grower(const BinnedRows& rows, Index outputs, const TreeShape& shape)
    : rows_(rows),
      outputs_(outputs),
      shape_(shape),
      spare_rows_(rows.rows + 1),
      whole_(outputs),
      below_(outputs) {}

void Grower::choose_columns(Key key) {
  const Index all = std::ssize(rows_.columns);
  columns_.clear();
  starts_.assign(1, 0);
  for (Index k = 0; k < all; ++k) {
    const auto wanted = static_cast<double>(shape_.columns - std::ssize(columns_));
    if (key.with(k).uniform() * static_cast<double>(all - k) >= wanted) continue;
    columns_.push_back(k);
    starts_.push_back(starts_.back() + rows_.columns[k].bins() * outputs_);
  }
  histograms_.resize(std::max(std::ssize(histograms_), shape_.leaves * starts_.back()));
}

void Grower::count(const Branch& branch) {
  const Index outputs = outputs_;
  const std::span<const std::int32_t> own = branch.teaching;
  gathered_.resize(std::max(gathered_.size(), own.size() * outputs));
  Moments* next = gathered_.data();
  for (const std::int32_t row : own) {
    for (Index k = 0; k < outputs; ++k) *next++ = moments_[row * outputs + k];
  }
  std::fill_n(histogram(branch.histogram), starts_.back(), Moments{});
  for (std::size_t chosen = 0; chosen < columns_.size(); ++chosen) {
    Moments* sums = histogram(branch.histogram) + starts_[chosen];
    const std::uint8_t* bins = rows_.of(columns_[chosen]);
    const Moments* added = gathered_.data();
    if (outputs == 1) {
      for (const std::int32_t row : own) sums[bins[row]] = sums[bins[row]] + *added++;
      continue;
    }
    for (const std::int32_t row : own) {
      Moments* bin = sums + bins[row] * outputs;
      for (Index k = 0; k < outputs; ++k) bin[k] = bin[k] + *added++;
    }
  }
}

void Grower::add_up(const Branch& branch, Moments* whole) {
  std::fill_n(whole, outputs_, Moments{});
  const Moments* sums = histogram(branch.histogram);
  for (Index first = 0; first < starts_[1]; first += outputs_) {
    for (Index k = 0; k < outputs_; ++k) whole[k] = whole[k] + sums[first + k];
  }
}

/// Of one of the tree's columns. Its gain still holds the merit of the whole branch.
template <bool has_one_output>
Grower::Split Grower::best_split(const Branch& branch, Index chosen, Key key) {
  const Index outputs = has_one_output ? 1 : outputs_;
  const auto rows = static_cast<float>(branch.teaching.size());
  const BinnedRows::Column& column = rows_.columns[columns_[chosen]];
  const bool is_number = column.variable.indicators == 0;
  const Moments* sums = histogram(branch.histogram) + starts_[chosen];
  Moments in_register;
  Moments* below = has_one_output ? &in_register : below_.data();
  std::fill_n(below, outputs, Moments{});

  const float spacing = is_number ? rows / shape_.thresholds : 0;
  float next = spacing * static_cast<float>(key.uniform());
  Split best{.column = columns_[chosen]};
  for (Index bin = is_number ? 0 : 1; bin < column.bins(); ++bin) {
    const Moments* own = sums + bin * outputs;
    if (own->rows == 0) continue;
    for (Index k = 0; k < outputs; ++k) below[k] = is_number ? below[k] + own[k] : own[k];
    if (below->rows < next || std::min(below->rows, rows - below->rows) < shape_.fewest_rows)
      continue;
    next += spacing;
    float gain = 0;
    for (Index k = 0; k < outputs; ++k)
      gain += merit(below[k], shape_.ridge) + merit(whole_[k] - below[k], shape_.ridge);
    if (gain > best.gain) best = {gain, best.column, bin};
  }
  return best;
}

void Grower::find_split(Branch& branch, Key key) {
  if (branch.depth == shape_.depth) return;
  add_up(branch, whole_.data());
  for (Index chosen = 0; chosen < std::ssize(columns_); ++chosen) {
    const Split split = outputs_ == 1 ? best_split<true>(branch, chosen, key.with(chosen))
                                      : best_split<false>(branch, chosen, key.with(chosen));
    if (split.gain > branch.split.gain) branch.split = split;
  }
  for (const Moments& whole : whole_) branch.split.gain -= merit(whole, shape_.ridge);
}

std::array<std::span<std::int32_t>, 2> Grower::part(std::span<std::int32_t> rows,
                                                    const Split& split) {
  const bool is_number = rows_.columns[split.column].variable.indicators == 0;
  const auto lowest = static_cast<unsigned>(split.bin + (is_number ? 1 : 0));
  const unsigned reach = is_number ? BinnedRows::most_bins : 1;
  const std::uint8_t* bins = rows_.of(split.column);
  std::int32_t* first = rows.data();
  std::int32_t* second = spare_rows_.data();
  // Without a branch, which the processor could not foresee.
  for (const std::int32_t row : rows) {
    const auto is_second = static_cast<Index>(bins[row] - lowest < reach);
    *first = *second = row;
    first += 1 - is_second;
    second += is_second;
  }
  std::copy(spare_rows_.data(), second, first);
  return {rows.first(first - rows.data()), rows.subspan(first - rows.data())};
}

void Grower::divide(Index parent, Key key) {
  branches_[parent].children = std::ssize(branches_);
  const Branch whole = branches_[parent];
  const auto teaching = part(whole.teaching, whole.split);
  const auto others = part(whole.others, whole.split);
  const std::size_t smaller = teaching[0].size() < teaching[1].size() ? 0 : 1;
  const Index fresh = (whole.children + 1) / 2;
  for (const std::size_t side : {0U, 1U}) {
    branches_.push_back(
        {teaching[side], others[side], whole.depth + 1, side == smaller ? fresh : whole.histogram});
  }
  count(branches_[whole.children + smaller]);
  Moments* larger = histogram(whole.histogram);
  std::transform(larger, larger + starts_.back(), histogram(fresh), larger,
                 [](const Moments& a, const Moments& b) { return a - b; });
  for (const Index child : {whole.children, whole.children + 1})
    find_split(branches_[child], key.with(child));
}

void Grower::write(const Branch& branch, Forest& forest, std::span<float> scores) {
  if (branch.children > 0) {
    const auto& [variable, thresholds] = rows_.columns[branch.split.column];
    const bool is_number = variable.indicators == 0;
    forest.splits.push_back(
        static_cast<float>(variable.feature + (is_number ? 0 : branch.split.bin - 1)));
    forest.splits.push_back(is_number ? thresholds[branch.split.bin] : 0.5F);
    write(branches_[branch.children], forest, scores);
    write(branches_[branch.children + 1], forest, scores);
    return;
  }
  forest.splits.insert(forest.splits.end(), {Forest::leaf, 0});
  add_up(branch, whole_.data());
  for (Index k = 0; k < outputs_; ++k) {
    // Where the curvature all but vanishes, Newton's step would be far too long.
    const float step = whole_[k].gradient / (std::abs(whole_[k].curvature) + shape_.ridge);
    const float value = -shape_.rate * std::clamp(step, -10.0F, 10.0F);
    forest.leaves.push_back(value);
    for (const std::span rows : {branch.teaching, branch.others}) {
      for (const std::int32_t row : rows) scores[row * outputs_ + k] += value;
    }
  }
}

void Grower::grow(std::span<const Moments> moments, std::span<std::int32_t> teaching,
                  std::span<std::int32_t> others, Key key, Forest& forest, std::span<float> scores,
                  std::span<double> gains) {
  moments_ = moments;
  choose_columns(key.with("columns"));
  branches_.assign(1, {teaching, others});
  count(branches_[0]);
  find_split(branches_[0], key);
  const auto promise = [](const Branch& branch) {
    return branch.children > 0 ? 0 : branch.split.gain;
  };
  for (Index leaves = 1; leaves < shape_.leaves; ++leaves) {
    const auto best = std::ranges::max_element(branches_, {}, promise);
    if (promise(*best) <= 0) break;
    gains[best->split.column] += best->split.gain;
    divide(best - branches_.begin(), key);
  }
  write(branches_[0], forest, scores);
}

}  // namespace dubito::trees
