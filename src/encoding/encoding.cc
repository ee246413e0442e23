#include "encoding/encoding.h"

#include <utility>

#include "encoding/columns/column_encoder.h"
#include "predictive/likelihoods/likelihood.h"

namespace dubito {

const std::vector<double>& ColumnEncoding::array(const std::string& key) const {
  static const std::vector<double> none;
  const auto found = arrays.find(key);
  return found == arrays.end() ? none : found->second;
}

bool ColumnEncoding::reads_categories() const { return encoder_of(*this).reads_categories; }

Index ColumnEncoding::feature_count() const {
  return encoder_of(*this).features(*this) + (missing_indicator ? 1 : 0);
}

Index Encoding::column_features() const {
  Index features = 0;
  for (const ColumnEncoding& column : columns) features += column.feature_count();
  return features;
}

bool Encoding::has_exposure() const {
  return std::ranges::count(columns, ColumnEncoding::Kind::exposure, &ColumnEncoding::kind) > 0;
}

std::vector<std::string> Encoding::target_names() const {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const TargetEncoding& target : targets) names.push_back(target.name);
  return names;
}

std::string Encoding::input_name() const {
  if (kind == Kind::images) return "image";
  if (kind == Kind::arrays) return "inputs";
  return kind == Kind::table ? "encoded_features" : "encoded_steps";
}

Shape Encoding::input_shape() const {
  if (kind == Kind::images) return image_shape;
  if (kind == Kind::arrays) return {packed_size(inputs)};
  const Index features =
      column_features() + (has_exposure() ? 1 : 0) + (units.keys.empty() ? 0 : 1);
  return kind == Kind::table ? Shape{features} : Shape{steps, features};
}

Shape Encoding::target_shape() const {
  return targets.size() > 1 ? Shape{std::ssize(targets)} : label_shape;
}

Predictive in_target_units(const Encoding& encoding, Predictive predictive) {
  const LikelihoodSpec* likelihood = encoding.classifies() ? nullptr : likelihood_of(predictive);
  if (likelihood == nullptr) return predictive;
  const std::vector<TargetEncoding>& targets = encoding.targets;
  const Tensor any = predictive.parameters.begin()->second;
  for (const LikelihoodParameter& parameter : layout_of(*likelihood, predictive)) {
    const auto has_it = [&](const TargetEncoding& target) {
      return target.constants.contains(parameter.name);
    };
    const bool changes = parameter.usual ? std::ranges::any_of(targets, has_it)
                                         : parameter.units != LikelihoodParameter::Units::none &&
                                               predictive.parameters.contains(parameter.name);
    if (!changes) continue;
    Tensor& tensor = predictive.parameters[parameter.name];
    std::vector<double> values(any.size());
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const double constant = parameter.usual ? parameter.constant_of(targets[k]) : 0;
      for (std::size_t i = k; i < values.size(); i += targets.size()) {
        values[i] = parameter.usual
                        ? constant
                        : parameter.in_units(tensor[static_cast<Index>(i)], targets[k].scaling);
      }
    }
    tensor = Tensor(any.shape(), std::move(values));
  }
  return predictive;
}

}  // namespace dubito
