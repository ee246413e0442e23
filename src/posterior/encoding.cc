#include "posterior/encoding.h"

#include <utility>

namespace dubito {
namespace {

Tensor affine(const Tensor& tensor, double factor, double offset) {
  std::vector<double> values(tensor.size());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = tensor[i] * factor + offset;
  return {tensor.shape(), std::move(values)};
}

}  // namespace

Index ColumnEncoding::feature_count() const {
  return (kind == Kind::number ? 1 : std::ssize(categories)) + (missing_indicator ? 1 : 0);
}

std::string Encoding::input_name() const {
  return kind == Kind::table ? "encoded_features" : "image";
}

Shape Encoding::input_shape() const {
  if (kind == Kind::images) return image_shape;
  Index features = 0;
  for (const ColumnEncoding& column : columns) features += column.feature_count();
  return {features};
}

Predictive in_target_units(const Encoding& encoding, Predictive predictive) {
  if (encoding.classifies()) return predictive;
  const auto [centre, scale] = encoding.target_scaling;
  for (auto& [name, tensor] : predictive.parameters) {
    if (name == "location") tensor = affine(tensor, scale, centre);
    if (name == "scale") tensor = affine(tensor, scale, 0);
  }
  return predictive;
}

}  // namespace dubito
