#include <nlohmann/json.hpp>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/encoding.h"

namespace dubito {
namespace {

using Json = nlohmann::json;

Json names_to_json(const std::vector<std::string>& names) {
  Json list = Json::array();
  for (const std::string& name : names) list.push_back(as_utf8(name));
  return list;
}

Json column_to_json(const ColumnEncoding& column) {
  Json json;
  json["name"] = as_utf8(column.name);
  json["missing_indicator"] = column.missing_indicator;
  if (column.kind == ColumnEncoding::Kind::category) {
    json["kind"] = "category";
    json["categories"] = names_to_json(column.categories);
    return json;
  }
  json["kind"] = "number";
  json["centre"] = column.scaling.centre;
  json["scale"] = column.scaling.scale;
  json["median"] = column.median;
  json["lowest"] = column.lowest;
  json["highest"] = column.highest;
  return json;
}

Json target_to_json(const Encoding& encoding) {
  Json json;
  json["name"] = as_utf8(encoding.target);
  if (encoding.classifies()) {
    json["kind"] = "class";
    json["classes"] = names_to_json(encoding.classes);
  } else {
    json["kind"] = "number";
    json["centre"] = encoding.target_scaling.centre;
    json["scale"] = encoding.target_scaling.scale;
  }
  return json;
}

void require(bool holds, std::string_view otherwise) {
  if (!holds) fail("the encoding is damaged: {}.", otherwise);
}

using TypeTest = bool (Json::*)() const noexcept;

const Json& member(const Json& object, const char* key, TypeTest has_type) {
  require(object.is_object() && object.contains(key) && (object[key].*has_type)(),
          fmt::format("\"{}\" is absent or of the wrong type", key));
  return object[key];
}

double number_at(const Json& object, const char* key) {
  return member(object, key, &Json::is_number).get<double>();
}

std::string text_at(const Json& object, const char* key) {
  return member(object, key, &Json::is_string).get<std::string>();
}

std::vector<std::string> names_at(const Json& object, const char* key) {
  std::vector<std::string> names;
  for (const Json& name : member(object, key, &Json::is_array)) {
    require(name.is_string(), fmt::format("\"{}\" holds something other than text", key));
    names.push_back(name.get<std::string>());
  }
  return names;
}

bool are_distinct(const std::vector<std::string>& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

/// Whether the object's kind is `first` rather than `second`. Any other comes from a later version.
bool kind_is(const Json& object, std::string_view first, std::string_view second) {
  const std::string kind = text_at(object, "kind");
  if (kind != first && kind != second) {
    fail("the encoding has the unknown kind {}. A newer dubito may read it.", in_quotes(kind));
  }
  return kind == first;
}

Scaling scaling_from_json(const Json& json) {
  const Scaling scaling{.centre = number_at(json, "centre"), .scale = number_at(json, "scale")};
  require(scaling.scale > 0, "a scale is not positive");
  return scaling;
}

ColumnEncoding column_from_json(const Json& json) {
  ColumnEncoding column{.name = text_at(json, "name")};
  column.missing_indicator = member(json, "missing_indicator", &Json::is_boolean).get<bool>();
  if (kind_is(json, "category", "number")) {
    column.kind = ColumnEncoding::Kind::category;
    column.categories = names_at(json, "categories");
    require(!column.categories.empty() && are_distinct(column.categories),
            "a column's categories are absent or repeated");
    return column;
  }
  column.scaling = scaling_from_json(json);
  column.median = number_at(json, "median");
  column.lowest = number_at(json, "lowest");
  column.highest = number_at(json, "highest");
  require(column.lowest <= column.median && column.median <= column.highest,
          "a column's median is outside its range");
  return column;
}

void read_target(const Json& json, Encoding& encoding) {
  encoding.target = text_at(json, "name");
  if (kind_is(json, "class", "number")) {
    encoding.classes = names_at(json, "classes");
    require(encoding.classes.size() >= 2 && are_distinct(encoding.classes),
            "the classes are too few or repeated");
  } else {
    encoding.target_scaling = scaling_from_json(json);
  }
}

void read_table(const Json& json, Encoding& encoding) {
  std::vector<std::string> names{encoding.target};
  for (const Json& column : member(json, "columns", &Json::is_array)) {
    encoding.columns.push_back(column_from_json(column));
    names.push_back(encoding.columns.back().name);
  }
  require(!encoding.columns.empty() && are_distinct(names), "the columns are absent or repeated");
  encoding.missing = names_at(json, "missing");
}

void read_images(const Json& json, Encoding& encoding) {
  encoding.kind = Encoding::Kind::images;
  for (const Json& length : member(json, "image_shape", &Json::is_array)) {
    require(length.is_number_integer() && length.get<Index>() > 0,
            "an image's side is not a positive whole number");
    encoding.image_shape.push_back(length.get<Index>());
  }
  require(encoding.image_shape.size() == 3, "the image shape does not have three axes");
  element_count(encoding.image_shape);  // Throws for a shape beyond any memory.
}

}  // namespace

std::string encoding_to_json(const Encoding& encoding) {
  Json json;
  json["target"] = target_to_json(encoding);
  if (encoding.kind == Encoding::Kind::images) {
    json["kind"] = "images";
    json["image_shape"] = encoding.image_shape;
  } else {
    json["kind"] = "table";
    json["missing"] = names_to_json(encoding.missing);
    for (const ColumnEncoding& column : encoding.columns) {
      json["columns"].push_back(column_to_json(column));
    }
  }
  return json.dump();
}

Encoding encoding_from_json(std::string_view json) {
  const Json parsed = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  require(parsed.is_object(), "it is not a JSON object");
  const bool is_table = kind_is(parsed, "table", "images");
  Encoding encoding;
  read_target(member(parsed, "target", &Json::is_object), encoding);
  if (is_table) {
    read_table(parsed, encoding);
  } else {
    read_images(parsed, encoding);
  }
  return encoding;
}

}  // namespace dubito
