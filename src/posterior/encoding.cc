#include "posterior/encoding.h"

#include <utility>

namespace dubito {

Index ColumnEncoding::feature_count() const {
  return (kind == Kind::number ? 1 : std::ssize(categories)) + (missing_indicator ? 1 : 0);
}

std::vector<std::string> Encoding::target_names() const {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const TargetEncoding& target : targets) names.push_back(target.name);
  return names;
}

std::string Encoding::input_name() const {
  if (kind == Kind::images) return "image";
  return kind == Kind::table ? "encoded_features" : "encoded_steps";
}

Shape Encoding::input_shape() const {
  if (kind == Kind::images) return image_shape;
  Index features = 0;
  for (const ColumnEncoding& column : columns) features += column.feature_count();
  return kind == Kind::table ? Shape{features} : Shape{steps, features};
}

Shape Encoding::target_shape() const {
  return targets.size() > 1 ? Shape{std::ssize(targets)} : Shape{};
}

Predictive in_target_units(const Encoding& encoding, Predictive predictive) {
  if (encoding.classifies()) return predictive;
  for (auto& [name, tensor] : predictive.parameters) {
    const bool is_location = name == "location";
    if (!is_location && name != "scale") continue;
    std::vector<double> values(tensor.size());
    for (Index i = 0; i < std::ssize(values); ++i) {
      const auto [centre, scale] = encoding.targets[i % std::ssize(encoding.targets)].scaling;
      values[i] = tensor[i] * scale + (is_location ? centre : 0);
    }
    tensor = Tensor(tensor.shape(), std::move(values));
  }
  return predictive;
}

}  // namespace dubito
