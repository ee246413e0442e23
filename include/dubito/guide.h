#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "dubito/model.h"

/// The approximations that variational inference fits, as docs/variational.md describes.
///
/// `sites` is a pattern over the names of a model's latent sites: `*` stands for any text, `?` for
/// one character, and `|` separates alternatives. `fit` throws InputError if it matches none.
namespace dubito {

struct GuideBinding;

/// Binds latent sites to approximations. A site takes the first binding that matches and suits it.
class Guide {
 public:
  /// Leaves every site to the method's default.
  Guide() = default;

  /// Several at once, as in `{full_rank("mu|tau"), point("decoder*")}`.
  Guide(std::initializer_list<Guide> parts);

 private:
  friend struct GuideBinding;

  std::vector<std::shared_ptr<const GuideBinding>> bindings_;
};

/// One value, with no uncertainty, for each continuous site.
Guide point(const std::string& sites = "*");

/// Independent elements: Gaussian on the unconstrained scale, or categorical for a discrete site.
Guide mean_field(const std::string& sites = "*");

// Each of the next four is one joint distribution over its global, continuous sites.

/// A Gaussian whose covariance is a diagonal matrix plus one of the given rank.
Guide low_rank(const std::string& sites = "*", Index rank = 8);

/// A Gaussian with every correlation.
Guide full_rank(const std::string& sites = "*");

struct FlowSize {
  Index couplings = 4;
  Index units = 16;  ///< In the hidden layer of each coupling's network.
};

/// A normalising flow, which can bend and skew.
Guide flow(const std::string& sites = "*", const FlowSize& size = {});

/// A mean field whose means are themselves drawn from a mixture of Gaussians, so that it can hold
/// several modes (Ranganath, Tran and Blei 2016).
Guide hierarchical(const std::string& sites = "*", Index components = 8);

/// For each global, continuous site with two axes or more, a Gaussian with one covariance among
/// its rows and one among its columns (Louizos and Welling 2016).
Guide matrix_normal(const std::string& sites = "*");

/// Each site is drawn as its namesake in `approximation` is. The other sites there are learnt as
/// points, whatever their priors, and its inputs are the row's data of those names.
Guide custom(const std::string& sites, const Model& approximation);

/// Declares a real value for a custom guide to learn.
Value learnt(Model& approximation, const std::string& name, const Shape& shape = {},
             double start = 0);

}  // namespace dubito
