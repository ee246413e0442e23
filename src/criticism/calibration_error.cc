#include "criticism/calibration_error.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/key.h"

namespace dubito {
namespace {

Index bin_of(double confidence, Index bins) {
  return std::clamp<Index>(static_cast<Index>(std::ceil(confidence * bins)), 1, bins) - 1;
}

void add_to(ReliabilityBin& sums, const TopPrediction& prediction) {
  ++sums.rows;
  sums.weight += prediction.weight;
  sums.confidence += prediction.weight * prediction.confidence;
  sums.accuracy += prediction.right ? prediction.weight : 0;
}

std::vector<ReliabilityBin> averaged(std::vector<ReliabilityBin> bins) {
  for (ReliabilityBin& bin : bins) {
    if (bin.rows == 0) continue;
    bin.confidence /= bin.weight;
    bin.accuracy /= bin.weight;
  }
  return bins;
}

/// In rising order, the errors of many sets of rows, each row made by guess(its position, a
/// uniform number).
template <class MakePrediction>
std::vector<double> simulated_errors(Index rows, Index bins, Key key,
                                     const MakePrediction& prediction) {
  constexpr Index most_work = 20'000'000;
  std::vector<double> errors(std::clamp<Index>(most_work / (rows + bins), 200, 1'000));
  std::vector<TopPrediction> predictions(rows);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const Key own = key.with(i);
    for (Index row = 0; row < rows; ++row)
      predictions[row] = prediction(row, own.with(row).uniform());
    errors[i] = calibration_error(equal_width_bins(predictions, bins));
  }
  std::ranges::sort(errors);
  return errors;
}

double sample_mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / std::ssize(values);
}

double percentile(const std::vector<double>& sorted, double share) {
  return sorted[std::lround(share * static_cast<double>(sorted.size() - 1))];
}

}  // namespace

void require_bins(Index bins) {
  if (bins < 1 || bins > most_bins) fail("bins is {}, but must be from 1 to {}.", bins, most_bins);
}

std::vector<ReliabilityBin> equal_width_bins(std::span<const TopPrediction> predictions,
                                             Index bins) {
  std::vector<ReliabilityBin> sums(bins);
  for (const TopPrediction& prediction : predictions)
    add_to(sums[bin_of(prediction.confidence, bins)], prediction);
  return averaged(std::move(sums));
}

std::vector<ReliabilityBin> equal_mass_bins(std::span<const TopPrediction> predictions,
                                            Index bins) {
  std::vector<TopPrediction> sorted(predictions.begin(), predictions.end());
  std::ranges::sort(sorted, {}, &TopPrediction::confidence);
  std::vector<ReliabilityBin> sums(bins);
  double total = 0;
  for (const TopPrediction& prediction : sorted) total += prediction.weight;
  double below = 0;
  Index bin = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && sorted[i].confidence != sorted[i - 1].confidence) {
      bin = std::min(static_cast<Index>(below * bins / total), bins - 1);
    }
    add_to(sums[bin], sorted[i]);
    below += sorted[i].weight;
  }
  return averaged(std::move(sums));
}

double calibration_error(std::span<const ReliabilityBin> bins) {
  double gaps = 0;
  double weight = 0;
  for (const ReliabilityBin& bin : bins) {
    gaps += bin.weight * std::abs(bin.accuracy - bin.confidence);
    weight += bin.weight;
  }
  return gaps / weight;
}

ErrorSpread calibration_error_spread(std::span<const TopPrediction> predictions, Index bins) {
  const Index rows = std::ssize(predictions);
  const std::vector<double> resampled = simulated_errors(
      rows, bins, Key().with("bootstrap"),
      [&](Index /*row*/, double chance) { return predictions[static_cast<Index>(chance * rows)]; });
  const std::vector<double> perfect =
      simulated_errors(rows, bins, Key().with("floor"), [&](Index row, double chance) {
        return TopPrediction{predictions[row].confidence, chance < predictions[row].confidence,
                             predictions[row].weight};
      });
  // Resampling adds noise, which an absolute value turns into error, so its bias is taken off.
  const double bias =
      sample_mean(resampled) - calibration_error(equal_width_bins(predictions, bins));
  return {.low = std::max(percentile(resampled, 0.025) - bias, 0.0),
          .high = std::min(percentile(resampled, 0.975) - bias, 1.0),
          .floor = sample_mean(perfect),
          .floor_high = percentile(perfect, 0.95)};
}

}  // namespace dubito
