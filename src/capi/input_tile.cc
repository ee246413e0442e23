#include "capi/input_tile.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "graph/node.h"
#include "ops/compute.h"

namespace dubito {
namespace {

bool is_whole_within(double value, Index lowest, Index highest) {
  return value >= lowest && value <= highest && value == std::floor(value);
}

void check_cell(const ColumnEncoding& column, double value, Index row) {
  if (std::isnan(value)) return;
  const Index categories = std::ssize(column.categories);
  if (categories == 0 ? std::isfinite(value) : is_whole_within(value, -1, categories - 1)) return;
  fail("row {}, input {}: {} is not {}. NaN marks a missing cell.", row, in_quotes(column.name),
       value,
       categories == 0 ? "finite"
                       : fmt::format("a category's position, from 0 to {}, or -1 for a new one",
                                     categories - 1));
}

}  // namespace

Fields input_fields(const PosteriorContents& posterior) {
  Fields fields;
  if (!posterior.encoding) {
    std::vector<Value> parameters;
    for (const auto& [name, value] : posterior.outcome->parameters) parameters.push_back(value);
    std::map<std::string, Shape> shapes;
    for (const Value& value : variables_of(parameters)) {
      if (value.per_row()) shapes[Node::of(value).attributes.label] = value.shape();
    }
    for (const auto& [name, shape] : shapes) fields.add(name, shape);
  } else if (const Encoding& encoding = *posterior.encoding;
             encoding.kind == Encoding::Kind::table) {
    for (const ColumnEncoding& column : encoding.columns) {
      fields.add(column.name, {}, column.categories);
    }
  } else if (encoding.kind == Encoding::Kind::arrays) {
    for (const NamedInput& input : encoding.inputs) fields.add(input.name, input.shape);
  } else if (encoding.kind == Encoding::Kind::images) {
    fields.add(encoding.input_name(), encoding.image_shape);
  } else {
    fields.add("x", {encoding.steps, std::ssize(encoding.columns)});
    fields.add(Encoding::length_input);
  }
  return fields;
}

InputTile::InputTile(const PosteriorContents& posterior, const Fields& fields, Index rows)
    : encoding_(posterior.encoding && posterior.encoding->has_columns() ? &*posterior.encoding
                                                                        : nullptr),
      missing_(encoding_ != nullptr ? encoding_->missing : std::span<const std::string>()) {
  if (encoding_ != nullptr) {
    features_.emplace(*encoding_);
    values_.resize(encoding_->columns.size());
    add_buffer(encoding_->input_name(), encoding_->input_shape(), rows);
    if (encoding_->kind == Encoding::Kind::sequences) add_buffer(Encoding::length_input, {}, rows);
    return;
  }
  const std::optional<Encoding>& packing = posterior.encoding;
  if (packing) add_buffer(packing->input_name(), packing->input_shape(), rows);
  for (std::size_t i = 0; const dubito_field* field = fields.at(i); ++i) {
    if (!packing) add_buffer(field->name, Shape(field->shape, field->shape + field->rank), rows);
    Buffer place = buffers_.back();
    if (packing) place.values += field->offset;
    plain_inputs_.push_back(
        {field, place, packing && i < packing->inputs.size() && packing->inputs[i].holds_integers});
  }
}

void InputTile::add_buffer(const std::string& name, const Shape& shape, Index rows) {
  const Shape whole = concatenated({rows}, shape);
  const auto values = std::make_shared<std::vector<double>>(element_count(whole));
  buffers_.push_back({values->data(), element_count(shape)});
  data_[name] = Tensor(whole, ElementType::float64, std::as_bytes(std::span(*values)), values);
}

bool InputTile::fill(Index lane, const double* values, Index row) {
  if (encoding_ != nullptr) {
    double* features = buffers_[0].values + lane * buffers_[0].width;
    std::fill_n(features, buffers_[0].width, 0.0);
    return encoding_->kind == Encoding::Kind::table ? encode_step(values, row, features)
                                                    : encode_sequence(lane, values, row);
  }
  for (const auto& [field, place, holds_integers] : plain_inputs_) {
    double* to = place.values + lane * place.width;
    for (const double value : std::span(values + field->offset, field->size)) {
      if (!std::isfinite(value) || (holds_integers && value != std::floor(value))) {
        fail("row {}, input {}: {} is not {}.", row, in_quotes(field->name), value,
             holds_integers ? "a whole number" : "finite");
      }
      *to++ = value;
    }
  }
  return false;
}

bool InputTile::encode_step(const double* values, Index row, double* features) {
  for (std::size_t i = 0; const ColumnEncoding& column : encoding_->columns) {
    double value = *values++;
    // A position, a date or a time is not the number that a cell would spell.
    const bool is_plain = column.is_quantity() && column.format != NumberFormat::date &&
                          column.format != NumberFormat::time;
    if (is_plain && missing_.has_number(value)) value = std::numeric_limits<double>::quiet_NaN();
    check_cell(column, value, row);
    values_[i++] = value;
  }
  try {
    features_->encode(values_, features);
  } catch (const InputError& error) {
    fail("row {}: {}", row, error.what());
  }
  return features_->lies_outside(values_);
}

bool InputTile::encode_sequence(Index lane, const double* values, Index row) {
  const Index steps = encoding_->steps;
  const Index columns = std::ssize(encoding_->columns);
  const double length = values[steps * columns];
  if (!is_whole_within(length, 1, steps)) {
    fail("row {}: its length is {}, but must be a whole number from 1 to {}.", row, length, steps);
  }
  buffers_[1].values[lane] = length;
  const auto [start, width] = buffers_[0];
  bool outside = false;
  for (Index step = 0; step < length; ++step) {
    double* features = start + lane * width + step * (width / steps);
    outside = encode_step(values + step * columns, row, features) || outside;
  }
  return outside;
}

}  // namespace dubito
