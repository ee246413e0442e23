#include "predictive/likelihoods/location_scale.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "predictive/likelihoods/solve_tail.h"

namespace dubito {
namespace {

/// Each block of rows, and each call, makes a new mixture of the same draws. Their tables cost as
/// much as a hundred rows do, so a thread remembers up to 4 MB of them.
const StandardT& remembered_table(double freedom) {
  constexpr std::size_t most_tables = 1'000;
  thread_local std::unordered_map<double, StandardT> tables;
  if (tables.size() > most_tables) tables.clear();
  return tables.try_emplace(freedom, freedom).first->second;
}

}  // namespace

double LocationScaleMixture::Component::log_density(double x) const {
  return standard->log_density((x - location) / scale) - std::log(scale);
}

bool LocationScaleMixture::set(Index index, double location, double scale, double freedom,
                               double weight) {
  if (!(std::isfinite(location) && std::isfinite(scale) && scale > 0 && freedom > 0 &&
        weight >= 0)) {
    return false;
  }
  Component& own = components_[index];
  own.location = location;
  own.scale = scale;
  own.weight = weight;

  // A table usually serves a draw for every row, and for a normal serves every draw too.
  if (own.standard && own.standard->degrees_of_freedom() == freedom) return true;
  if (own.standard.use_count() == 1) {
    *own.standard = StandardT(freedom);
  } else if (index > 0 && components_[index - 1].standard->degrees_of_freedom() == freedom) {
    own.standard = components_[index - 1].standard;
  } else {
    own.standard = std::make_shared<StandardT>(remembered_table(freedom));
  }
  return true;
}

double LocationScaleMixture::mass(Side side, double x) const {
  double sum = 0;
  double total = 0;
  for (const auto& [location, scale, weight, standard] : components_) {
    sum += weight * standard->survival(sign_of(side) * (x - location) / scale);
    total += weight;
  }
  return sum / total;
}

double LocationScaleMixture::quantile(Side side, double tail) const {
  // Mirrored so that the tail lies above. The mixture's quantile is among those of its components,
  // each of which is bracketed by doubling.
  const double sign = sign_of(side);
  double inner = unbounded;
  double outer = -unbounded;
  double narrowest = unbounded;
  const StandardT* bracketed = nullptr;
  double z = 1;
  for (const auto& [location, scale, weight, standard] : components_) {
    if (standard.get() != bracketed) {
      bracketed = standard.get();
      z = 1;
      while (standard->survival(z) > tail) z *= 2;
    }
    inner = std::min(inner, sign * location + (z > 1 ? scale * z / 2 : 0));
    outer = std::max(outer, sign * location + scale * z);
    narrowest = std::min(narrowest, scale);
  }
  const auto beyond = [&](double x) { return mass(side, sign * x); };
  return sign * solve_tail(beyond, tail, inner, outer, 1e-8 * narrowest);
}

bool SymmetricDraws::assign(std::span<const double> parameters, Index width) {
  constexpr Index normal_width = 4;
  const Index draws = std::ssize(parameters) / width;
  support_ = {parameters[width - 2], parameters[width - 1]};
  mixture_.resize(draws);
  for (Index draw = 0; draw < draws; ++draw) {
    const DrawParameters p = parameters.subspan(draw * width, width);
    if (!mixture_.set(draw, p[0], p[1], width == normal_width ? unbounded : p[2], 1)) return false;
  }
  // The bounds are a guess from the training rows. It fails where a draw lies far past one, or
  // where most lie a little past one that is not 0.
  const auto check = [&](double& bound, Side side) {
    const auto draws_past = [&](double scales) {
      return std::ranges::count_if(mixture_.components(), [&](const auto& draw) {
        return sign_of(side) * (draw.location - bound) > scales * draw.scale;
      });
    };
    if (draws_past(5) > 0 || (bound != 0 && 2 * draws_past(0.5) > draws))
      bound = sign_of(side) * unbounded;
  };
  check(support_.lowest, Side::below);
  check(support_.highest, Side::above);
  return support_.lowest <= support_.highest;
}

DrawMoments SymmetricDraws::moments(Index draw) const {
  const auto& [location, scale, weight, standard] = mixture_.components()[draw];
  return {location, scale * scale * standard->variance()};
}

double SymmetricDraws::log_density(Index draw, double y) const {
  return mixture_.components()[draw].log_density(y);
}

double SymmetricDraws::mass(Side side, double y) const {
  if (y >= support_.lowest && y < support_.highest) return mixture_.mass(side, y);
  return (side == Side::above) == (y < support_.lowest) ? 1 : 0;
}

double SymmetricDraws::quantile(Side side, double tail) const {
  return std::clamp(mixture_.quantile(side, tail), support_.lowest, support_.highest);
}

}  // namespace dubito
