#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "distributions/bijection.h"
#include "dubito/model.h"
#include "graph/passes.h"
#include "graph/row_numbers.h"
#include "model/site_names.h"

namespace dubito {

/// A global variable that an algorithm moves.
struct Parameter {
  std::string name;
  Shape shape;
  Start start{};
  double prior_scale = 1;  ///< About how far the prior lets it go.
  bool by_row = false;     ///< It is a table, with a line for each row.
  std::string site{};      ///< Whose stand-in declared it. log_joint fills this in.

  /// Of a table, the row's line.
  [[nodiscard]] Value value() const;
};

/// A table with one such parameter for each of the rows.
Parameter by_row(Parameter parameter, Index rows);

/// How the gradient of a site's share of the objective is found, as a posterior reports it.
namespace estimator {
inline constexpr std::string_view point = "point";
inline constexpr std::string_view analytic_kl = "analytic-kl";
inline constexpr std::string_view analytic_entropy = "analytic-entropy";
inline constexpr std::string_view path_derivative = "path-derivative";
inline constexpr std::string_view score_function = "score-function";
}  // namespace estimator

/// A second, independent draw of a stand-in through which no gradient flows.
struct SecondDraw {
  Value draw;
  Value log_odds;                   ///< log q(the stand-in's own draw) - log q(this one).
  std::optional<Value> replaces{};  ///< The node that it rivals, if that is not the stand-in.
};

/// What takes a latent site's place in the graph.
struct StandIn {
  std::vector<Parameter> parameters;
  Value value;
  Value log_density;  ///< The site's share of the objective: its log prior, or minus its KL.
  std::string_view estimator = estimator::point;
  std::optional<SecondDraw> second_draw{};  ///< For the score function.
};

enum class Purpose { fitting, predicting };

/// A guide made for one model and its data.
struct BoundGuide {
  std::function<StandIn(const Site&)> stand_in;

  /// A Rule that puts noise into the model's graph itself, before the stand-ins go in. May be
  /// empty.
  std::function<Value(const Node& original, const Value& rebuilt, Purpose)> perturb{};
};

struct GuidePart {
  SiteNames sites;
  BoundGuide guide;
};

/// One guide that leaves each site to the part that names it. Every latent must have one.
BoundGuide joined(std::vector<GuidePart> parts);

/// The site's distribution under the guide, with its variables replaced by `bindings`.
Distribution guided(const Site& site, const BoundGuide& guide, Purpose purpose,
                    const Bindings& bindings);

/// The same for any of the model's values.
std::vector<Value> guided(std::span<const Value> values, const BoundGuide& guide, Purpose purpose,
                          const Bindings& bindings);

/// Throws InputError for a discrete site.
Bijection bijection_for(const Site& site);

/// Trained weights move in units of their prior's scale, so that one rate suits layers of any size.
/// For other sites it is 1.
double unit_of(const Site& site);

/// The site on the unconstrained scale.
Parameter unconstrained(const Site& site);

/// One point on the unconstrained scale. A sampler needs the Jacobian of the change of scale;
/// with it left out, the optimum is the mode of the site itself. A per-row site gets a table.
StandIn point_stand_in(const Site& site, bool with_jacobian, Index rows);

/// That for every site. It refuses one that is per row.
BoundGuide point_guide(bool with_jacobian);

}  // namespace dubito
