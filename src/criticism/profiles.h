#pragma once

#include <span>
#include <string>
#include <vector>

#include "posterior/novelty.h"

/// Whether new rows are spread as the training rows were, one quantity at a time.
namespace dubito {

/// `groups` numbers each value's group from 0, unless all are independent.
Profile profile_of(std::string name, const std::vector<double>& values, bool has_levels,
                   std::span<const Index> groups = {});

/// The mean over the rows of the size of a row's group: the design effect of what a group shares.
double usual_group_size(std::span<const Index> groups);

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

/// `counts` are of new rows in each bin.
ProfileChange change_in(const Profile& profile, std::span<const double> counts);

}  // namespace dubito
