#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/key.h"
#include "ops/families/forest.h"
#include "trees/bins.h"

namespace dubito::trees {

/// What one output of one row adds to a histogram. Four floats add in one instruction.
struct alignas(16) Moments {
  float gradient = 0;
  float curvature = 0;
  float rows = 0;
  float unused = 0;
};

struct TreeShape {
  Index leaves = 31;
  Index depth = 8;
  float fewest_rows = 5;  ///< Of a leaf.
  float ridge = 1;        ///< Added to a leaf's curvature.
  float rate = 0.1F;      ///< The share of Newton's step that a leaf takes.
  Index columns = 1;      ///< Chosen at random for each tree.
  /// Of a number, only so many evenly spaced ones are tried, from a random start (Geurts et al.
  /// 2006). That makes the sum of many trees smoother.
  float thresholds = 8;
};

/// Grows trees with a vector in each leaf, always at the leaf that gains most (Shi 2007), from
/// histograms of the loss's first two derivatives (Chen and Guestrin 2016; Ke et al. 2017).
class Grower {
 public:
  /// The rows must outlive it.
  Grower(const BinnedRows& rows, Index outputs, const TreeShape& shape);

  /// Adds a tree to the forest, its values to `scores` [rows, outputs], and the fall in loss of
  /// each split to its column's `gains`. Only `teaching` rows shape it; `others` are merely scored.
  void grow(std::span<const Moments> moments, std::span<std::int32_t> teaching,
            std::span<std::int32_t> others, Key key, Forest& forest, std::span<float> scores,
            std::span<double> gains);

 private:
  struct Split {
    float gain = 0;
    Index column = 0;
    Index bin = 0;  ///< The second child has those above it, or for indicators just it.
  };
  struct Branch {
    std::span<std::int32_t> teaching;
    std::span<std::int32_t> others;
    Index depth = 0;
    Index histogram = 0;
    Split split{};
    Index children = 0;  ///< The first of the two, or 0 in a leaf.
  };

  [[nodiscard]] Moments* histogram(Index number) { return &histograms_[number * starts_.back()]; }
  void add_up(const Branch& branch, Moments* whole);
  void choose_columns(Key key);
  void count(const Branch& branch);
  void find_split(Branch& branch, Key key);
  template <bool has_one_output>
  Split best_split(const Branch& branch, Index chosen, Key key);
  [[nodiscard]] std::array<std::span<std::int32_t>, 2> part(std::span<std::int32_t> rows,
                                                            const Split& split);
  void divide(Index parent, Key key);
  void write(const Branch& branch, Forest& forest, std::span<float> scores);

  const BinnedRows& rows_;
  Index outputs_;
  TreeShape shape_;

  // Of the tree that is growing.
  std::span<const Moments> moments_;
  std::vector<Index> columns_;
  std::vector<Index> starts_;  ///< Of the bins of each of those, in a histogram.
  std::vector<Moments> histograms_;
  std::vector<Branch> branches_;

  std::vector<std::int32_t> spare_rows_;
  std::vector<Moments> gathered_, whole_, below_;
};

}  // namespace dubito::trees
