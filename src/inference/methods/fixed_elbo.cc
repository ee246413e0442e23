#include "inference/methods/fixed_elbo.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "algorithms/linear_algebra.h"
#include "inference/laplace/posterior.h"

namespace dubito {

FixedElbo::FixedElbo(const Problem<double>& problem, Index pairs, Key key,
                     std::function<void(double)> on_pass)
    : size_(problem.size),
      pairs_(pairs),
      noise_(matched_noise(key, size_, pairs)),
      objective_(problem, unheld_places(problem), problem.rows, 1),
      rows_(problem.rows),
      on_pass_(std::move(on_pass)) {
  std::iota(rows_.begin(), rows_.end(), 0);
  // However few the pairs, each element's own variance can be exact.
  for (auto line = noise_.begin(); line != noise_.end(); line += pairs) {
    const double size =
        std::sqrt(std::inner_product(line, line + pairs, line, 0.0) / static_cast<double>(pairs));
    for (double& number : std::span(line, pairs)) number /= size;
  }
}

double FixedElbo::pass(
    const Numbers& mean, const std::function<Numbers(const Numbers&)>& step,
    const std::function<void(const Numbers&, const Numbers&, const Numbers&)>& use) {
  const double share = 0.5 / static_cast<double>(pairs_);
  double total = static_cast<double>(size_) * (1 + std::log(2 * std::numbers::pi)) / 2;
  Density density;
  Numbers noise(size_);
  Numbers draw(size_);
  Numbers gradient(size_);
  for (Index k = 0; k < 2 * pairs_; ++k) {
    for (Index i = 0; i < size_; ++i) noise[i] = (k % 2 == 0 ? 1 : -1) * noise_[i * pairs_ + k / 2];
    const Numbers steps = step(noise);
    for (Index i = 0; i < size_; ++i) draw[i] = mean[i] + steps[i];
    density = objective_.gradient(draw, {.batch = rows_}, gradient);
    total += share * density.log_density;
    for (double& slope : gradient) slope *= share;
    use(noise, steps, gradient);
  }
  on_pass_(-density.log_likelihood);
  return total;
}

algorithms::Iterate FixedElbo::of_mean_field(Numbers position) {
  algorithms::Iterate point{.position = std::move(position),
                            .gradient = Numbers(2 * size_),
                            .variances = Numbers(2 * size_, 0.5)};
  Numbers scales(size_);
  for (Index i = 0; i < size_; ++i) {
    scales[i] = std::exp(point.position[size_ + i]);
    point.variances[i] = scales[i] * scales[i];
    point.height += point.position[size_ + i];
    point.gradient[size_ + i] = 1;
  }
  const auto step = [&](Numbers noise) {
    for (Index i = 0; i < size_; ++i) noise[i] *= scales[i];
    return noise;
  };
  point.height +=
      pass(point.position, step,
           [&](const Numbers& /*noise*/, const Numbers& steps, const Numbers& gradient) {
             for (Index i = 0; i < size_; ++i) {
               point.gradient[i] += gradient[i];
               point.gradient[size_ + i] += gradient[i] * steps[i];
             }
           });
  return point;
}

FixedElbo::FullRank FixedElbo::of_full_rank(Numbers mean, Numbers cholesky) {
  FullRank q{std::move(mean), std::move(cholesky), 0, Numbers(size_), Numbers(size_ * size_)};
  const auto step = [&](const Numbers& noise) { return product(q.cholesky, noise, size_); };
  q.elbo = pass(q.mean, step,
                [&](const Numbers& noise, const Numbers& /*steps*/, const Numbers& gradient) {
                  for (Index i = 0; i < size_; ++i) {
                    q.gradient[i] += gradient[i];
                    for (Index k = 0; k < size_; ++k)
                      q.curvature[i * size_ + k] += gradient[i] * noise[k];
                  }
                });
  for (Index i = 0; i < size_; ++i) q.elbo += std::log(q.cholesky[i * size_ + i]);
  return q;
}

}  // namespace dubito
