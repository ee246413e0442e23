#include "inference/methods/variational_refinement.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "algorithms/lbfgs.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/error.h"
#include "inference/chains/objective.h"
#include "inference/laplace/posterior.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

/// The ELBO of [means, log scales], over pairs of opposite draws whose second moments are exact.
/// So it has no error where the posterior is Gaussian.
class FixedElbo {
 public:
  FixedElbo(const Problem<double>& problem, Index pairs, Key key)
      : size_(problem.size),
        pairs_(pairs),
        noise_(matched_noise(key, size_, pairs)),
        objective_(problem, unheld_places(problem), problem.rows, 1),
        rows_(problem.rows) {
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  algorithms::Iterate at(Numbers position) {
    algorithms::Iterate point{.position = std::move(position),
                              .gradient = Numbers(2 * size_),
                              .variances = Numbers(2 * size_, 0.5)};
    Numbers scales(size_);
    for (Index i = 0; i < size_; ++i) {
      scales[i] = std::exp(point.position[size_ + i]);
      point.variances[i] = scales[i] * scales[i];
      point.height += point.position[size_ + i] + (1 + std::log(2 * std::numbers::pi)) / 2;
      point.gradient[size_ + i] = 1;
    }
    const double share = 0.5 / static_cast<double>(pairs_);
    Numbers steps(size_);
    Numbers draw(size_);
    Numbers gradient(size_);
    for (Index k = 0; k < 2 * pairs_; ++k) {
      for (Index i = 0; i < size_; ++i) {
        steps[i] = (k % 2 == 0 ? 1 : -1) * scales[i] * noise_[i * pairs_ + k / 2];
        draw[i] = point.position[i] + steps[i];
      }
      const Density density = objective_.gradient(draw, {.batch = rows_}, gradient);
      point.height += share * density.log_density;
      loss = -density.log_likelihood;
      for (Index i = 0; i < size_; ++i) {
        point.gradient[i] += share * gradient[i];
        point.gradient[size_ + i] += share * gradient[i] * steps[i];
      }
    }
    return point;
  }

  double loss = 0;  ///< Of a row, at the last draw.

 private:
  Index size_;
  Index pairs_;
  Numbers noise_;
  Objective<double> objective_;
  std::vector<Index> rows_;
};

bool has_gaussian_sites(const Request& request, const Data& table) {
  return std::ranges::all_of(request.model.sites(), [&](const Site& site) {
    return !request.infers(site.name) ||
           (!site.value.per_row() && !is_discrete(site.distribution.support()) &&
            table.contains(unconstrained(site).name + ":log_scale"));
  });
}

Numbers position_in(const Data& table, const Problem<double>& problem) {
  Numbers position;
  position.reserve(2 * problem.size);
  for (const char* role : {":mean", ":log_scale"}) {
    for (const Segment& segment : problem.segments) {
      const Tensor& row = table.at(segment.parameter.name + role);
      for (Index i = 0; i < segment.size; ++i) position.push_back(row[i]);
    }
  }
  return position;
}

template <class T>
Data table_of(const Numbers& position, const Problem<double>& problem) {
  Data table;
  auto next = position.begin();
  for (const char* role : {":mean", ":log_scale"}) {
    for (const Segment& segment : problem.segments) {
      table[segment.parameter.name + role] = {concatenated({1}, segment.parameter.shape),
                                              std::vector<T>(next, next + segment.size)};
      next += segment.size;
    }
  }
  return table;
}

}  // namespace

std::optional<Refinement> refine_mean_field(const Request& request,
                                            const PosteriorContents& contents) {
  constexpr Index most_elements = 200;
  constexpr Index most_row_visits = 500'000'000;
  const Traits& traits = request.traits;
  const Index pairs = std::max<Index>(100, 2 * traits.parameters);
  const Index iterations =
      std::min<Index>(400, most_row_visits / (2 * pairs * std::max<Index>(traits.rows, 1)));
  if (traits.layered || traits.trained || traits.parameters > most_elements || iterations < 50 ||
      contents.stored_rows() != 1 || !has_gaussian_sites(request, contents.table)) {
    return std::nullopt;
  }
  Recipe full_batch;
  full_batch.batch = traits.rows;
  const Problem<double> problem(
      log_joint(request.model, request.observations, point_guide(/*with_jacobian=*/true)),
      request.data, full_batch);
  FixedElbo elbo(problem, pairs, Key(request.options.seed).with("refinement"));
  const auto evaluate = [&, steps = contents.record.steps](Numbers position) {
    algorithms::Iterate point = elbo.at(std::move(position));
    const auto& progress = request.options.progress;
    if (progress && !progress({.step = steps, .steps = steps, .loss = elbo.loss})) {
      throw Cancelled("the fit was cancelled.");
    }
    return point;
  };
  const algorithms::Ascent ascent =
      algorithms::lbfgs(evaluate, position_in(contents.table, problem), iterations);
  const auto store =
      contents.precision() == ElementType::float32 ? table_of<float> : table_of<double>;
  return Refinement{
      .table = store(ascent.end.position, problem),
      .elbo = ascent.end.height,
      .gain = ascent.gain,
      .noise = 0.02 + static_cast<double>(problem.size) / static_cast<double>(2 * pairs),
      .converged = ascent.converged};
}

}  // namespace dubito
