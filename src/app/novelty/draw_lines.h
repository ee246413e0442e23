#pragma once

#include <string>
#include <vector>

#include "graph/passes.h"
#include "ops/families/augment.h"
#include "posterior/contents.h"

/// Doubt that is added to a fitted posterior by making its draws differ.
namespace dubito {

/// Gives each draw one line of a table: its own, or one at random if the posterior draws noise.
class DrawLines {
 public:
  explicit DrawLines(PosteriorContents& contents)
      : contents_(contents), at_random_(contents.draws_noise()) {}

  [[nodiscard]] Index count() const { return at_random_ ? 101 : contents_.stored_rows(); }

  /// With the noise off, a random choice falls on the middle line, so that one gets `middle`.
  Value add(const std::string& name, const Shape& shape, std::vector<double> lines,
            const std::vector<double>& middle);

 private:
  PosteriorContents& contents_;
  bool at_random_;
};

/// The graph's main input.
Value input_variable(const Encoding& encoding);

/// Applies the rule to the outcome's parameters.
void rewrite_outcome(PosteriorContents& contents, const Rule& rule);

/// Replaces those variables in the outcome's parameters.
void substitute_in_outcome(PosteriorContents& contents, const Bindings& bindings);

/// Shows half of the draws each image's reflection, for each reflection among `kinds`. The mean
/// prediction then has the symmetry that the fit was taught.
void reflect_draws(PosteriorContents& contents, std::span<const Augmentation> kinds);

/// Moves the location, or the logits, by `shift`, and in each draw by a normal deviate of its own
/// times `doubt`. Both are [outputs].
void spread_location(PosteriorContents& contents, Value shift, Value doubt);

}  // namespace dubito
