#include "model/gaps.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "graph/row_data.h"

namespace dubito {
namespace {

void require_unread(const Site& site, const Model& model) {
  const auto check = [&](const std::string& reader, std::span<const Value> values) {
    if (!depends_on(values, site)) return;
    fail(
        "\"{0}\" has missing values, but \"{1}\" depends on it, so they cannot be left out. Make "
        "\"{0}\" "
        "a latent site, and join it to the known values with where.",
        site.name, reader);
  };
  for (const Site& other : model.sites())
    check(other.name, Family::parameters_of(other.distribution));
  for (const auto& [name, value] : model.factors()) check(name, {&value, 1});
}

}  // namespace

bool depends_on(std::span<const Value> values, const Site& site) {
  return std::ranges::any_of(topological_order(values), [&](const Value& value) {
    return &Node::of(value) == &Node::of(site.value);
  });
}

std::optional<Gaps> gaps_in(const Tensor& tensor, const Site& site, const Model& model) {
  if (!has_nan(tensor)) return std::nullopt;
  require_unread(site, model);
  const Index width = element_count(event_shape(site.distribution));
  Gaps gaps{.everywhere = true};
  for (Index first = 0; first + width <= tensor.size(); first += width) {
    Index missing = 0;
    for (Index i = first; i < first + width; ++i) missing += std::isnan(tensor[i]) ? 1 : 0;
    gaps.everywhere &= missing == width;
    gaps.within_vectors |= missing > 0 && missing < width;
  }
  if (const Family& family = Family::of(site.distribution);
      gaps.within_vectors && !family.marginal_log_prob) {
    fail(
        "\"{}\" lacks only part of a vector, but the {} gives no density to a part. Make the whole "
        "vector NaN, or complete it.",
        site.name, family.name);
  }
  return gaps;
}

Tensor with_gaps_filled(const Tensor& tensor) {
  std::vector<double> numbers(tensor.size());
  for (Index i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = std::isnan(tensor[i]) ? 0 : tensor[i];
  return {tensor.shape(), std::move(numbers)};
}

}  // namespace dubito
