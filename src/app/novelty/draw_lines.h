#pragma once

#include <string>
#include <vector>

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

/// Moves the location, or the logits, by `shift`, and in each draw by a normal deviate of its own
/// times `doubt`. Both are [outputs].
void spread_location(PosteriorContents& contents, Value shift, Value doubt);

}  // namespace dubito
