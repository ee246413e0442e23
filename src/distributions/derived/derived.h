#pragma once

#include <initializer_list>
#include <string_view>

#include "distributions/family.h"

/// What the truncated, censored and zero-inflated forms share. Each has its base's parameters, and
/// then its own.
namespace dubito {

/// The form's name, parameters and base, with the base's support. `who` heads the error if the
/// distribution is not scalar, or is of this form already.
Family form_of(std::string_view who, const Distribution& distribution, std::string_view prefix,
               std::initializer_list<std::string_view> own_parameters);

/// The form with the parameters of `distribution` and then these.
Distribution made_from(Family form, const Distribution& distribution,
                       std::initializer_list<Value> own_parameters);

/// A form that keeps its base between its last two parameters.
struct Bounded {
  const Family* base;

  [[nodiscard]] static Parameters inner(Parameters p) { return p.first(p.size() - 2); }
  [[nodiscard]] static const Value& lower(Parameters p) { return p.end()[-2]; }
  [[nodiscard]] static const Value& upper(Parameters p) { return p.back(); }
  [[nodiscard]] static Value clamped(Parameters p, const Value& x);

  [[nodiscard]] Distribution whole(Parameters p) const;

  /// The point that a draw exceeds if it is at least `x`.
  [[nodiscard]] Value just_below(const Value& x) const;

  /// Where the bounds and the base's support meet. The upper one is there, though it be infinite.
  [[nodiscard]] Bounds bounds(Parameters p) const;

  [[nodiscard]] Value base_allows(Parameters p, const Value& x) const;
  [[nodiscard]] std::string requirement(Parameters p) const;

  /// As form_of, with the support that the bounds give.
  [[nodiscard]] static Family form(std::string_view who, const Distribution& distribution,
                                   std::string_view prefix, std::string_view noun);
};

struct TruncatedMoments {
  Value mean;
  Value variance;
};

/// Of a truncated family, given its parameters.
TruncatedMoments truncated_moments(const Family& base, Parameters p);
Value truncated_quantile(const Family& base, Parameters p, const Value& log_odds);

/// log P(lower <= X <= upper).
Value log_mass_within(const Distribution& distribution, const Value& lower, const Value& upper);

/// Truncated, with no check that the range holds any mass.
Distribution truncated_to(const Distribution& distribution, const Value& lower, const Value& upper);

}  // namespace dubito
