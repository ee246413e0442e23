#include "inference/retries.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "distributions/family.h"
#include "inference/chains/driver.h"
#include "inference/methods/defaults.h"
#include "model/guides/non_centred.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

struct Attempt {
  Nuts nuts;
  Posterior posterior;

  [[nodiscard]] const Health& health() const { return *PosteriorContents::of(posterior).health; }
  [[nodiscard]] bool diverges() const { return health().divergences > 0; }

  /// By the limits of Vehtari et al. (2021), with allowance for few draws.
  [[nodiscard]] bool mixes_slowly() const {
    const auto draws = static_cast<double>(PosteriorContents::of(posterior).stored_rows());
    return health().latent_r_hat > 1.01 + 20 / draws ||
           health().latent_ess.value_or(draws) < std::min(400.0, draws / 10);
  }

  /// The elements of discrete sites that kept one value. Each is certain, or else is held fast by a
  /// site that depends on it.
  [[nodiscard]] Index constant_elements(const Model& model) const {
    const PosteriorContents& contents = PosteriorContents::of(posterior);
    Index count = 0;
    for (const Site& site : model.sites()) {
      if (!is_discrete(site.distribution.support()) || !contents.table.contains(site.name))
        continue;
      const Tensor& draws = contents.table.at(site.name);
      const Index size = draws.size() / contents.stored_rows();
      for (Index first = 0; first < size; ++first) {
        Index other = first;
        while (other < draws.size() && draws[other] == draws[first]) other += size;
        count += other >= draws.size() ? 1 : 0;
      }
    }
    return count;
  }

  [[nodiscard]] std::pair<Index, double> merit(const Model& model) const {
    return {-constant_elements(model),
            health().latent_ess.value_or(1) / (1 + health().divergences.value_or(0))};
  }
};

}  // namespace

Posterior fit_with_retries(const Model& model, const Data& data, const FitOptions& options) {
  const Plan first(model, data, Method(), options);
  Attempt best{{}, drive(first)};
  if (options.steps || !best.health().divergences) return best.posterior;

  Index number = 1;
  const auto retry = [&](const Nuts& nuts, std::optional<Index> steps = {}) {
    FitOptions own = options;
    own.steps = steps;
    // A resumed fit repeats the attempts that had ended, which must not meet a later checkpoint.
    std::filesystem::path& folder = own.checkpoints.folder;
    if (!folder.empty()) folder /= fmt::format("attempt-{}", ++number);
    Attempt next{nuts, drive(Plan(model, data, exact_method(first.request, nuts), own))};
    if (!folder.empty()) ::rmdir(options.checkpoints.folder.c_str());
    if (next.merit(model) > best.merit(model)) best = std::move(next);
  };

  const auto can_be_standardised = [&](const Site& site) {
    return first.request.infers(site.name) && is_hierarchical(site);
  };
  if ((best.diverges() || best.mixes_slowly() || best.constant_elements(model) > 0) &&
      std::ranges::any_of(model.sites(), can_be_standardised)) {
    retry({.hierarchy = "non-centred"});
  }
  for (const double acceptance : {0.95, 0.99}) {
    if (best.diverges()) retry({.acceptance = acceptance, .hierarchy = best.nuts.hierarchy});
  }
  if (best.mixes_slowly()) {
    Nuts longer = best.nuts;
    if (best.health().depth_limit_share > 0.25) longer.depth = 12;
    retry(longer, 4 * first.recipe.steps);
  }
  return best.posterior;
}

}  // namespace dubito
