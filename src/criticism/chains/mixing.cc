#include "criticism/chains/mixing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "criticism/chains/autocovariance.h"
#include "ops/special_functions.h"

namespace dubito {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Subtracts the mean, and returns it. Equal values leave exact zeros.
double centre(std::span<double> values) {
  const double first = values[0];
  for (double& value : values) value -= first;
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return first + mean;
}

/// The variances within and among sequences of one length, laid end to end.
class Sequences {
 public:
  Sequences(std::vector<double> values, Index count)
      : deviations_(std::move(values)), length_(std::ssize(deviations_) / count) {
    std::vector<double> means(count);
    for (Index i = 0; i < count; ++i) {
      means[i] = centre(std::span(deviations_).subspan(i * length_, length_));
    }
    centre(means);
    const double among = std::inner_product(means.begin(), means.end(), means.begin(), 0.0) /
                         static_cast<double>(count - 1);
    const double variance = autocovariance(0);
    within_ = variance * static_cast<double>(length_) / static_cast<double>(length_ - 1);
    total_ = variance + among;
  }

  [[nodiscard]] bool varies() const { return total_ > 0; }

  [[nodiscard]] double r_hat() const {
    return within_ > 0 ? std::sqrt(total_ / within_) : std::numeric_limits<double>::infinity();
  }

  /// Sums the autocorrelations in pairs, while these stay positive, and never lets a pair rise
  /// (Geyer's initial monotone sequence). Each lag costs a pass, so a slow chain's are found all at
  /// once.
  [[nodiscard]] double ess() const {
    constexpr Index most_passes = 200;
    if (!varies()) return 1;
    double time = -1;
    double pair = 2;
    const auto count = static_cast<double>(deviations_.size());
    std::vector<double> products;
    const auto autocorrelation = [&](Index lag) {
      const double covariance = products.empty() ? autocovariance(lag) : products[lag] / count;
      return lag == 0 ? 1 : 1 - (within_ - covariance) / total_;
    };
    for (Index lag = 0; lag + 1 < length_; lag += 2) {
      if (lag == most_passes) products = lagged_products(deviations_, length_);
      pair = std::min(pair, autocorrelation(lag) + autocorrelation(lag + 1));
      if (pair <= 0) break;
      time += 2 * pair;
    }
    return count / std::max(time, 1 / std::log10(count));
  }

 private:
  [[nodiscard]] double autocovariance(Index lag) const {
    double sum = 0;
    for (auto start = deviations_.begin(); start != deviations_.end(); start += length_) {
      sum = std::inner_product(start + lag, start + length_, start, sum);
    }
    return sum / static_cast<double>(deviations_.size());
  }

  std::vector<double> deviations_;
  Index length_;
  double within_ = 0;
  double total_ = 0;
};

/// The distances from the median, whose ranks show chains that differ only in width.
std::vector<double> folded(std::vector<double> values) {
  std::vector<double> copy = values;
  const auto upper = copy.begin() + std::ssize(copy) / 2;
  std::nth_element(copy.begin(), upper, copy.end());
  const double median = std::midpoint(*upper, *std::max_element(copy.begin(), upper));
  for (double& value : values) value = std::abs(value - median);
  return values;
}

}  // namespace

MixingMeter::MixingMeter(Index chains, Index draws)
    : draws_(draws), halves_(2 * chains), scores_(2 * chains * draws, not_a_number) {}

Mixing MixingMeter::measure(std::span<const double> draws) {
  if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) {
    return {.r_hat = not_a_number, .ess = not_a_number};
  }
  std::vector<double> halves;
  for (auto chain = draws.begin(); chain != draws.end(); chain += draws_) {
    halves.insert(halves.end(), chain, chain + draws_ / 2);
    halves.insert(halves.end(), chain + draws_ - draws_ / 2, chain + draws_);
  }
  const Sequences bulk(normal_scores(halves), halves_);
  const Sequences tails(normal_scores(folded(halves)), halves_);
  return {.r_hat = tails.varies() ? std::max(bulk.r_hat(), tails.r_hat()) : bulk.r_hat(),
          .ess = bulk.ess()};
}

// The normal quantile of (rank - 3/8) / (count + 1/4), with ranks from 1 and ties averaged.
std::vector<double> MixingMeter::normal_scores(std::span<const double> values) {
  const Index count = std::ssize(values);
  std::vector<std::pair<double, Index>> sorted(count);
  for (Index i = 0; i < count; ++i) sorted[i] = {values[i], i};
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> scores(count);
  for (Index begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && sorted[end].first == sorted[begin].first) ++end;
    double& score = scores_[begin + end];
    if (std::isnan(score)) {
      const double rank = static_cast<double>(begin + end + 1) / 2;
      score = normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    }
    for (Index i = begin; i < end; ++i) scores[sorted[i].second] = score;
  }
  return scores;
}

}  // namespace dubito
