#pragma once

#include <nlohmann/json.hpp>

#include "encoding/encoding.h"

namespace dubito {

/// Adds the keys of `info --json` that describe the task and the inputs.
inline void add_encoding(const Encoding& encoding, nlohmann::ordered_json& json) {
  json["task"] = encoding.classifies() ? "classification" : "regression";
  if (encoding.targets.size() == 1) json["target"] = encoding.targets[0].name;
  json["targets"] = encoding.target_names();
  if (encoding.classifies()) json["classes"] = encoding.classes;
  if (encoding.kind == Encoding::Kind::images) json["image_shape"] = encoding.image_shape;
  if (encoding.kind == Encoding::Kind::sequences) json["sequence_steps"] = encoding.steps;
  if (encoding.crop > 0) json["crop"] = encoding.crop;
  if (encoding.has_many_classes()) json["label_shape"] = encoding.label_shape;
  for (const NamedInput& input : encoding.inputs) json["inputs"][input.name] = input.shape;
  for (const ColumnEncoding& column : encoding.columns) json["columns"].push_back(column.name);
}

}  // namespace dubito
