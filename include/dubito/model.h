#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dubito/dimensions.h"
#include "dubito/distributions.h"
#include "dubito/value.h"

namespace dubito {

/// Where inference starts a latent site: Normal(mean, spread) on the unconstrained scale, which
/// is the logarithm for a positive site.
struct Start {
  double mean = 0;
  double spread = 0.1;
  bool held_in_warmup = false;  ///< It stays there through warm-up, if the method allows.

  /// A mean for each element of a real site, in place of `mean`. The methods take such a site for
  /// trained weights, and their defaults are then gentler.
  std::optional<Tensor> trained{};
};

/// A named random variable.
struct Site {
  std::string name;
  Distribution distribution;
  Value value;
  Start start;
};

struct NamedValue {
  std::string name;
  Value value;
};

/// Inputs and random sites. A site is observed if the data names it, and latent otherwise.
class Model {
 public:
  /// Declares a per-row input, which the data must name.
  Value input(const std::string& name, const Shape& shape = {});

  /// Declares a site. With no shape it takes that of its distribution's parameters. With no start
  /// it starts at a typical value of its prior (the location, or if positive about the scale),
  /// where that is a number.
  Value random(const std::string& name, const Distribution& distribution, const Shape& shape = {});
  Value random(const std::string& name, const Distribution& distribution, const Shape& shape,
               const Start& start);

  /// Declares a site with a value for each row, though its distribution's parameters are global: an
  /// autoencoder's code, or a mixture's indicator.
  Value random_per_row(const std::string& name, const Distribution& distribution,
                       const Shape& shape = {});

  /// Adds the sum of these elements to the log joint density. One that is per row counts as that
  /// row's likelihood does.
  void factor(const std::string& name, const Value& log_density);

  /// Names a value, which posteriors and simulations then give as they do a site. Returns it.
  Value deterministic(const std::string& name, const Value& value);

  [[nodiscard]] const std::vector<NamedValue>& factors() const { return factors_; }
  [[nodiscard]] const std::vector<NamedValue>& deterministics() const { return deterministics_; }
  /// Names each axis of a site or a deterministic, as in `{{"school", schools}}`. A dimension needs
  /// its labels only once. Summaries then say "theta[Choate]".
  void name_dimensions(const std::string& name, std::vector<Dimension> dimensions);

  [[nodiscard]] const Dimensions& dimensions() const { return dimensions_; }
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }
  [[nodiscard]] const std::vector<Value>& inputs() const { return inputs_; }

 private:
  void require_unused(const std::string& name) const;

  std::vector<Value> inputs_;
  std::vector<Site> sites_;
  Dimensions dimensions_;
  std::vector<NamedValue> factors_;
  std::vector<NamedValue> deterministics_;
};

}  // namespace dubito
