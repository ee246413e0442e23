// Names for the axes of sites, and labels for their entries.

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"
#include "dubito/model.h"

namespace dubito {
namespace {

const Shape& declared_shape(const Model& model, const std::string& name) {
  std::vector<std::string> known;
  for (const Site& site : model.sites()) {
    if (site.name == name) return site.value.shape();
    known.push_back(site.name);
  }
  for (const NamedValue& named : model.deterministics()) {
    if (named.name == name) return named.value.shape();
    known.push_back(named.name);
  }
  fail("the model has no site or deterministic \"{}\".{}", name, suggestion(name, known));
}

void check_dimension(const std::string& who, const Dimension& dimension, Index length) {
  const auto& [name, labels] = dimension;
  if (name.empty() || name == "chain" || name == "draw" || name.find('/') != std::string::npos) {
    fail(
        "{}: ArviZ cannot take that name. It is not empty, \"chain\" or \"draw\", and has no "
        "slash.",
        who);
  }
  if (!labels.empty() && std::ssize(labels) != length) {
    fail("{}: has {}, but the axis has length {}.", who, counted(std::ssize(labels), "label"),
         length);
  }
  std::set<std::string_view> seen;
  for (const std::string& label : labels) {
    if (!seen.insert(label).second) fail("{}: has the label {} twice.", who, in_quotes(label));
  }
}

}  // namespace

void Model::name_dimensions(const std::string& name, std::vector<Dimension> dimensions) {
  const Shape& shape = declared_shape(*this, name);
  if (dimensions.size() != shape.size()) {
    fail("\"{}\" has shape {}, but was given {}. Name each axis, and not the rows.", name,
         to_string(shape), counted(std::ssize(dimensions), "dimension"));
  }
  Dimensions all = dimensions_;
  all.erase(name);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Dimension& own = dimensions[axis];
    const std::string who = fmt::format(R"(dimension "{}" of "{}")", own.name, name);
    check_dimension(who, own, shape[axis]);
    if (std::ranges::count(dimensions, own.name, &Dimension::name) > 1) {
      fail("{}: names two axes. Give the second a name of its own.", who);
    }
    for (auto& [site, others] : all) {
      const auto other = std::ranges::find(others, own.name, &Dimension::name);
      if (other == others.end()) continue;
      const Index length = declared_shape(*this, site)[other - others.begin()];
      if (length != shape[axis]) {
        fail("{}: has length {}, but {} in \"{}\".", who, shape[axis], length, site);
      }
      if (own.labels.empty()) own.labels = other->labels;
      if (other->labels.empty()) other->labels = own.labels;
      if (own.labels != other->labels) fail("{}: has other labels in \"{}\".", who, site);
    }
  }
  if (!dimensions.empty()) all[name] = std::move(dimensions);
  dimensions_ = std::move(all);
}

}  // namespace dubito
