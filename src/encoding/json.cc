#include "storage/json.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/columns/column_encoder.h"
#include "encoding/encoding.h"

namespace dubito {
namespace {

using Json = nlohmann::json;

void add_scaling(const Scaling& scaling, Json& json) {
  json["centre"] = scaling.centre;
  json["scale"] = scaling.scale;
}

/// In the order of ColumnEncoding::Format.
std::vector<std::string> format_names() { return {"plain", "truth", "date", "time"}; }

constexpr auto column_flags = std::to_array<std::pair<const char*, bool ColumnEncoding::*>>(
    {{"few_gaps", &ColumnEncoding::has_few_gaps},
     {"expects_new", &ColumnEncoding::expects_new},
     {"optional", &ColumnEncoding::is_optional}});

Json column_to_json(const ColumnEncoding& column) {
  Json json;
  json["name"] = column.name;
  json["missing_indicator"] = column.missing_indicator;
  json["kind"] = encoder_of(column).kind;
  if (!column.arrays.empty()) json["arrays"] = column.arrays;
  for (const auto& [key, flag] : column_flags) {
    if (column.*flag) json[key] = true;
  }
  if (column.reads_categories()) {
    json["categories"] = column.categories;
    return json;
  }
  if (column.format != ColumnEncoding::Format::plain) {
    json["format"] = format_names()[static_cast<std::size_t>(column.format)];
  }
  if (!column.unit.empty()) json["unit"] = column.unit;
  add_scaling(column.scaling, json);
  json["median"] = column.median;
  json["lowest"] = column.lowest;
  json["highest"] = column.highest;
  return json;
}

Json target_to_json(const TargetEncoding& target, const Encoding& encoding) {
  Json json;
  json["name"] = target.name;
  if (encoding.classifies()) {
    json["kind"] = "class";
    json["classes"] = encoding.classes;
  } else {
    json["kind"] = "number";
    if (!target.unit.empty()) json["unit"] = target.unit;
    if (!target.constants.empty()) json["constants"] = target.constants;
    add_scaling(target.scaling, json);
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

std::vector<double> numbers_at(const Json& object, const char* key) {
  std::vector<double> numbers;
  for (const Json& number : member(object, key, &Json::is_array)) {
    require(number.is_number(), "a list of numbers holds something else");
    numbers.push_back(number.get<double>());
  }
  return numbers;
}

bool flag_at(const Json& object, const char* key) {
  return object.contains(key) && member(object, key, &Json::is_boolean).get<bool>();
}

bool are_distinct(const std::vector<std::string>& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

/// The position of the object's kind among `known`. Any other comes from a later version.
std::size_t kind_among(const Json& object, const std::vector<std::string>& known,
                       const char* key = "kind") {
  const std::string kind = text_at(object, key);
  const auto found = std::find(known.begin(), known.end(), kind);
  if (found == known.end()) {
    fail("the encoding has the unknown {} {}. A newer dubito may read it.", key, in_quotes(kind));
  }
  return found - known.begin();
}

/// In the order of Encoding::Kind.
std::vector<std::string> kind_names() { return {"table", "images", "sequences", "arrays"}; }

Scaling scaling_from_json(const Json& json) {
  const Scaling scaling{.centre = number_at(json, "centre"), .scale = number_at(json, "scale")};
  require(scaling.scale > 0, "a scale is not positive");
  return scaling;
}

ColumnEncoding column_from_json(const Json& json) {
  ColumnEncoding column{.name = text_at(json, "name")};
  column.missing_indicator = member(json, "missing_indicator", &Json::is_boolean).get<bool>();
  std::vector<std::string> kinds;
  for (const ColumnEncoder& encoder : column_encoders()) kinds.emplace_back(encoder.kind);
  column.kind = static_cast<ColumnEncoding::Kind>(kind_among(json, kinds));
  for (const auto& [key, flag] : column_flags) column.*flag = flag_at(json, key);
  if (json.contains("arrays")) {
    for (const auto& item : member(json, "arrays", &Json::is_object).items()) {
      column.arrays[item.key()] = numbers_at(json["arrays"], item.key().c_str());
    }
  }
  if (column.reads_categories()) {
    column.categories = names_at(json, "categories");
    require(!column.categories.empty() && are_distinct(column.categories),
            "a column's categories are absent or repeated");
    return column;
  }
  if (json.contains("format")) {
    column.format = static_cast<ColumnEncoding::Format>(kind_among(json, format_names(), "format"));
  }
  if (json.contains("unit")) column.unit = text_at(json, "unit");
  column.scaling = scaling_from_json(json);
  column.median = number_at(json, "median");
  column.lowest = number_at(json, "lowest");
  column.highest = number_at(json, "highest");
  require(column.lowest <= column.median && column.median <= column.highest,
          "a column's median is outside its range");
  return column;
}

void read_targets(const Json& list, Encoding& encoding) {
  for (const Json& json : list) {
    TargetEncoding target{.name = text_at(json, "name")};
    if (kind_among(json, {"class", "number"}) == 0) {
      encoding.classes = names_at(json, "classes");
      require(list.size() == 1 ||
                  (encoding.label_shape == Shape{std::ssize(list)} && encoding.classes.size() == 2),
              "classes are one of several targets");
      require(encoding.classes.size() >= 2 && are_distinct(encoding.classes),
              "the classes are too few or repeated");
    } else {
      if (json.contains("unit")) target.unit = text_at(json, "unit");
      if (json.contains("constants")) {
        for (const auto& item : member(json, "constants", &Json::is_object).items()) {
          target.constants[item.key()] = number_at(json["constants"], item.key().c_str());
        }
      }
      target.scaling = scaling_from_json(json);
    }
    encoding.targets.push_back(std::move(target));
  }
  require(!list.empty() && are_distinct(encoding.target_names()),
          "the targets are absent or repeated");
}

void read_columns(const Json& json, Encoding& encoding) {
  std::vector<std::string> names = encoding.target_names();
  for (const Json& column : member(json, "columns", &Json::is_array)) {
    encoding.columns.push_back(column_from_json(column));
    const ColumnEncoding& added = encoding.columns.back();
    const auto is_sound = encoder_of(added).is_sound;
    require(is_sound == nullptr || is_sound(added), "a column lacks what its kind needs");
    names.push_back(added.name);
  }
  require(!encoding.columns.empty() && are_distinct(names), "the columns are absent or repeated");
}

std::vector<Index> columns_at(const Json& json, const Encoding& encoding) {
  std::vector<Index> columns;
  for (const double number : numbers_at(json, "columns")) {
    require(number >= 0 && number < static_cast<double>(encoding.columns.size()),
            "a column is out of range");
    columns.push_back(static_cast<Index>(number));
  }
  return columns;
}

void add_table(const Encoding& encoding, Json& json) {
  json["missing"] = encoding.missing;
  if (encoding.imputes) json["imputes"] = true;
  if (!encoding.time.empty()) json["time"] = encoding.time;
  if (const Units& units = encoding.units; !units.keys.empty()) {
    json["units"] = {{"columns", units.columns}, {"keys", units.keys}};
  }
  if (const OutsideLimits& limits = encoding.limits; limits != OutsideLimits()) {
    json["novelty"] = {{"margin", limits.margin},
                       {"columns", limits.columns},
                       {"cholesky", limits.cholesky},
                       {"centres", limits.centres},
                       {"most_mahalanobis", limits.most_mahalanobis},
                       {"most_from_centre", limits.most_from_centre}};
  }
}

void read_table(const Json& json, Encoding& encoding) {
  encoding.missing = names_at(json, "missing");
  encoding.imputes = flag_at(json, "imputes");
  if (json.contains("time")) encoding.time = text_at(json, "time");
  if (json.contains("units")) {
    encoding.units.columns = columns_at(json["units"], encoding);
    for (const Json& key : member(json["units"], "keys", &Json::is_array)) {
      require(key.is_number_unsigned(), "a unit's key is no whole number");
      encoding.units.keys.push_back(key.get<std::uint64_t>());
    }
  }
  if (!json.contains("novelty")) return;
  const Json& own = json["novelty"];
  encoding.limits = {number_at(own, "margin"),           columns_at(own, encoding),
                     numbers_at(own, "cholesky"),        numbers_at(own, "centres"),
                     number_at(own, "most_mahalanobis"), number_at(own, "most_from_centre")};
  const std::size_t count = encoding.limits.columns.size();
  require(encoding.limits.cholesky.size() == count * (count + 1) / 2 &&
              (count == 0 || encoding.limits.centres.size() % count == 0),
          "the measures of novelty do not suit their columns");
}

Index positive_size(const Json& json) {
  require(json.is_number_integer() && json.get<Index>() > 0,
          "a size is not a positive whole number");
  return json.get<Index>();
}

Shape shape_at(const Json& json, const char* key) {
  Shape shape;
  for (const Json& length : member(json, key, &Json::is_array))
    shape.push_back(positive_size(length));
  return shape;
}

void read_inputs(const Json& json, Encoding& encoding) {
  for (const Json& own : member(json, "inputs", &Json::is_array)) {
    const NamedInput& input =
        encoding.inputs.emplace_back(NamedInput{text_at(own, "name"), shape_at(own, "shape"),
                                                flag_at(own, "integers"), flag_at(own, "padded")});
    require(!input.is_padded ||
                (!input.shape.empty() && input.shape[0] == padded_length(encoding.inputs)),
            "the padded inputs differ in length");
  }
  require(!encoding.inputs.empty(), "the inputs are absent");
  if (json.contains("tokenizer")) encoding.tokenizer = text_at(json, "tokenizer");
}

void read_images(const Json& json, Encoding& encoding) {
  encoding.image_shape = shape_at(json, "image_shape");
  if (json.contains("crop")) encoding.crop = number_at(json, "crop");
  require(encoding.crop == 0 || (encoding.crop >= 0.1 && encoding.crop <= 1),
          "the crop is out of range");
  require(encoding.image_shape.size() == 3, "the image shape does not have three axes");
  encoding.pixel_scaling = scaling_from_json(member(json, "pixels", &Json::is_object));
}

}  // namespace

std::string encoding_to_json(const Encoding& encoding) {
  Json json;
  json["kind"] = kind_names()[static_cast<std::size_t>(encoding.kind)];
  for (const TargetEncoding& target : encoding.targets) {
    json["targets"].push_back(target_to_json(target, encoding));
  }
  for (const ColumnEncoding& column : encoding.columns) {
    json["columns"].push_back(column_to_json(column));
  }
  if (encoding.kind == Encoding::Kind::table) add_table(encoding, json);
  if (!encoding.flags.empty()) json["flags"] = encoding.flags;
  if (!encoding.layout.empty()) json["layout"] = encoding.layout;
  if (encoding.kind == Encoding::Kind::sequences) json["steps"] = encoding.steps;
  if (encoding.kind == Encoding::Kind::images) {
    json["image_shape"] = encoding.image_shape;
    add_scaling(encoding.pixel_scaling, json["pixels"]);
  }
  if (encoding.crop > 0) json["crop"] = encoding.crop;
  for (const auto& [name, shape, holds_integers, is_padded] : encoding.inputs) {
    json["inputs"].push_back(
        {{"name", name}, {"shape", shape}, {"integers", holds_integers}, {"padded", is_padded}});
  }
  if (!encoding.tokenizer.empty()) json["tokenizer"] = encoding.tokenizer;
  if (encoding.has_many_classes()) json["label_shape"] = encoding.label_shape;
  return json.dump();
}

Encoding encoding_from_json(std::string_view json) {
  const Json parsed = parse_json(json);
  require(parsed.is_object(), "it is not a JSON object");
  Encoding encoding{.kind = static_cast<Encoding::Kind>(kind_among(parsed, kind_names()))};
  if (parsed.contains("label_shape")) encoding.label_shape = shape_at(parsed, "label_shape");
  read_targets(member(parsed, "targets", &Json::is_array), encoding);
  require(encoding.label_shape.size() <= (encoding.classifies() ? 2 : 0),
          "the label shape does not suit the target");
  if (encoding.kind == Encoding::Kind::images) {
    read_images(parsed, encoding);
  } else if (encoding.kind == Encoding::Kind::arrays) {
    read_inputs(parsed, encoding);
  } else {
    read_columns(parsed, encoding);
  }
  if (encoding.kind == Encoding::Kind::table) read_table(parsed, encoding);
  if (parsed.contains("flags")) {
    for (const auto& item : member(parsed, "flags", &Json::is_object).items())
      encoding.flags[item.key()] = names_at(parsed["flags"], item.key().c_str());
  }
  if (parsed.contains("layout")) encoding.layout = names_at(parsed, "layout");
  require(are_distinct(encoding.layout), "the layout repeats a column");
  if (encoding.kind == Encoding::Kind::sequences) {
    encoding.steps = positive_size(member(parsed, "steps", &Json::is_number));
  }
  element_count(encoding.input_shape());  // Throws for a shape beyond any memory.
  return encoding;
}

}  // namespace dubito
