#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "dubito/distributions.h"
#include "dubito/predictive.h"

/// The elements of a predicted site, whatever its family and shape.
namespace dubito {

/// The predictive's distribution, over what `stand_in` gives for each parameter.
Distribution distribution_over(
    const Predictive& predictive,
    const std::function<Value(const std::string& name, const Tensor& parameter)>& stand_in);

/// One row of the site is [batch..., event...]. Within a draw, only an event's elements depend on
/// each other.
struct SiteShape {
  Shape batch{};
  Shape event{};

  [[nodiscard]] Shape whole() const;
};

SiteShape site_shape(const Predictive& predictive);

/// The elements in a row of the site, each of which is a regression's target.
Index target_count(const Predictive& predictive);

/// With a row for each element of each row's batch, in the order of the observed values.
Predictive elements_as_rows(Predictive predictive);

/// Whether the family's values are classes, and not amounts.
bool predicts_classes(std::string_view family);

/// Of such a family, as [rows x elements, draws, classes].
Tensor class_logits(const Predictive& predictive);

/// The inverse: the predictive with these logits in the place of its own.
Predictive with_class_logits(Predictive predictive, const Tensor& logits);

}  // namespace dubito
