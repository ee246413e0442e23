#pragma once

#include "dubito/model.h"
#include "python/casters.h"

/// The argument `dims`.
namespace dubito::python {

/// Labels, or None, by each dimension's name; or just one name, or several.
using DimsLike =
    std::variant<nb::typed<nb::dict, nb::str, nb::object>, std::string, std::vector<std::string>>;

/// Labels become text, as by `str`.
std::vector<Dimension> dimensions_of(const DimsLike& dims);

/// `shape`, or if that is empty what the labels say, here or earlier in the model.
Shape shape_given(const Model& model, const ShapeLike& shape, const std::optional<DimsLike>& dims);

/// Runs `declare(model)`, and names the axes of what it declared. An error changes nothing.
template <class Declare>
Value with_dims(Model& model, const std::string& name, const std::optional<DimsLike>& dims,
                const Declare& declare) {
  if (!dims) return declare(model);
  Model changed = model;
  Value value = declare(changed);
  changed.name_dimensions(name, dimensions_of(*dims));
  model = std::move(changed);
  return value;
}

}  // namespace dubito::python
