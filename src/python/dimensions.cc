#include "python/dimensions.h"

#include "core/fail.h"

namespace dubito::python {
namespace {

std::vector<std::string> labels_of(const std::string& name, nb::handle labels) {
  if (labels.is_none()) return {};
  // A set has no order, and a text would give its letters.
  if (nb::isinstance<nb::str>(labels) || nb::isinstance<nb::set>(labels) ||
      !nb::hasattr(labels, "__len__")) {
    fail("dims: the labels of \"{}\" are {}, but must be a sequence or None.", name,
         nb::repr(labels).c_str());
  }
  std::vector<std::string> texts;
  for (const nb::handle label : labels) texts.emplace_back(nb::str(label).c_str());
  return texts;
}

/// 0 if it has no labels.
Index labelled_length(const Model& model, const Dimension& dimension) {
  if (!dimension.labels.empty()) return std::ssize(dimension.labels);
  for (const auto& [site, others] : model.dimensions()) {
    for (const Dimension& other : others) {
      if (other.name == dimension.name) return std::ssize(other.labels);
    }
  }
  return 0;
}

}  // namespace

std::vector<Dimension> dimensions_of(const DimsLike& dims) {
  if (const auto* name = std::get_if<std::string>(&dims)) return {{*name}};
  std::vector<Dimension> dimensions;
  if (const auto* names = std::get_if<std::vector<std::string>>(&dims)) {
    for (const std::string& name : *names) dimensions.push_back({name});
    return dimensions;
  }
  for (const auto [key, labels] : std::get<0>(dims)) {
    const std::string name = nb::str(key).c_str();
    dimensions.push_back({name, labels_of(name, labels)});
  }
  return dimensions;
}

Shape shape_given(const Model& model, const ShapeLike& shape, const std::optional<DimsLike>& dims) {
  Shape lengths = shape_of(shape);
  if (!lengths.empty() || !dims) return lengths;
  for (const Dimension& dimension : dimensions_of(*dims)) {
    lengths.push_back(labelled_length(model, dimension));
    if (lengths.back() == 0) return {};
  }
  return lengths;
}

}  // namespace dubito::python
