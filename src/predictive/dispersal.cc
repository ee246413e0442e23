#include "predictive/dispersal.h"

#include <algorithm>
#include <cmath>

#include "predictive/calibration.h"
#include "predictive/parameters.h"

namespace dubito {

void Dispersal::apply(std::span<double> logits, Index classes, double log_temperature,
                      ElementType rounding) {
  // Ordinary rows take the room too, so that a server allocates only on its first.
  const bool is_first = freed_.size() * classes != logits.size();
  if (!(log_temperature > 0) && !is_first) return;
  freed_.assign(logits.size() / classes, 0);
  mixture_.assign(logits, classes);
  mixture_.log_probabilities(pooled_);
  wanted_ = pooled_;
  if (!(log_temperature > 0) || std::isnan(pooled_.front())) return;

  // Any flatter, and rounding could change the predicted class.
  const auto [least, greatest] = std::ranges::minmax(pooled_);
  temper(wanted_,
         std::min(std::exp(std::min(log_temperature, 100.0)), 1 + 1e4 * (greatest - least)));
  std::ranges::copy(mixture_.log_probabilities_by_draw(), logits.begin());
  for (std::size_t k = 0; k < pooled_.size(); ++k) {
    if (wanted_[k] < pooled_[k]) take(logits, k);
  }
  hand_out(logits);
  if (rounding != ElementType::float32) return;
  for (double& logit : logits) logit = static_cast<float>(logit);
}

/// A class that is to lose mass leaves the first draws almost wholly, and the others not at all.
void Dispersal::take(std::span<double> logs, std::size_t k) {
  const double most_share = 1 - std::min(1e-4, std::exp(wanted_[k] - pooled_[k]));
  double owed = static_cast<double>(freed_.size()) * (std::exp(pooled_[k]) - std::exp(wanted_[k]));
  for (std::size_t draw = 0; draw < freed_.size() && owed > 0; ++draw) {
    double& own = logs[draw * pooled_.size() + k];
    const double mass = std::exp(own);
    const double share = std::min(most_share, owed / mass);
    own += std::log1p(-share);
    freed_[draw] += share * mass;
    owed = share < most_share ? 0 : owed - share * mass;
  }
}

/// Each class that is to gain fills as few draws as it can, in turn.
void Dispersal::hand_out(std::span<double> logs) {
  std::size_t last = freed_.size() - 1;
  while (last > 0 && freed_[last] == 0) --last;
  std::size_t draw = 0;
  for (std::size_t k = 0; k < pooled_.size(); ++k) {
    double due = static_cast<double>(freed_.size()) * (std::exp(wanted_[k]) - std::exp(pooled_[k]));
    while (due > 0) {
      const double gain = draw == last ? due : std::min(due, freed_[draw]);
      double& own = logs[draw * pooled_.size() + k];
      if (gain > 0) own = std::log(std::exp(own) + gain);
      freed_[draw] -= gain;
      due -= gain;
      if (due > 0) ++draw;
    }
  }
}

Tensor dispersed(const Tensor& logits, std::span<const double> log_temperatures) {
  if (std::ranges::none_of(log_temperatures, [](double x) { return x > 0; })) return logits;
  Dispersal dispersal;
  std::vector<double> all;
  all.reserve(logits.size());
  std::vector<double> own;
  for (Index row = 0; row < std::ssize(log_temperatures); ++row) {
    copy_row(logits, row, own);
    dispersal.apply(own, logits.shape().back(), log_temperatures[row], logits.type());
    all.insert(all.end(), own.begin(), own.end());
  }
  if (logits.type() == ElementType::float64) return {logits.shape(), std::move(all)};
  return {logits.shape(), std::vector<float>(all.begin(), all.end())};
}

}  // namespace dubito
