#pragma once

#include <span>
#include <string>
#include <vector>

#include "posterior/novelty.h"

/// Whether new rows are spread as the training rows were, one quantity at a time.
namespace dubito {

/// `rows` is how many of the values are independent.
Profile profile_of(std::string name, std::vector<double> values, bool has_levels, double rows);

/// The range or level whose share of the rows changed most surely.
struct ProfileChange {
  enum class Part { above, level, other_levels, missing };

  std::string name;
  Part part = Part::missing;
  double edge = 0;    ///< Of `above` and `level`.
  double before = 0;  ///< Its share.
  double now = 0;
  double size = 0;     ///< Cohen's h between the two.
  double p_value = 1;  ///< An upper bound, allowing for every part of the profile.
};

/// `counts` are of new rows in each bin, of which `rows` are independent.
ProfileChange change_in(const Profile& profile, std::span<const double> counts, double rows);

}  // namespace dubito
