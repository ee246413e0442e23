#include "app/export/inputs.h"

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/arrays.h"
#include "encoding/cells.h"
#include "encoding/columns/column_encoder.h"
#include "posterior/evaluate.h"

namespace dubito::exported {
namespace {

Wire category_input(Writer& writer, const ColumnEncoding& column,
                    const std::map<std::string, double>& spellings) {
  constexpr Index missing = -2;
  std::vector<std::string> keys;
  std::vector<Index> positions;
  for (const auto& [spelling, value] : spellings) {
    keys.push_back(spelling);
    positions.push_back(std::isnan(value) ? missing : static_cast<Index>(value));
  }
  const Wire cells =
      writer.input(column.name, Scalar::text, {any_rows}, "A category, or empty if missing.");
  const Wire found =
      op(Scalar::int64, "LabelEncoder", {cells},
         {{"keys_strings", keys}, {"values_int64s", positions}, {"default_int64", -1}});
  return where(equal(found, missing), no_number, cast(found, Scalar::float64));
}

Wire number_input(Writer& writer, const ColumnEncoding& column, const Encoding& encoding) {
  const char* const meaning = column.format == NumberFormat::date    ? "Days since 1970"
                              : column.format == NumberFormat::time  ? "Hours since midnight"
                              : column.format == NumberFormat::truth ? "1 for yes, 0 for no"
                                                                     : "A number";
  Wire cells =
      writer.input(column.name, Scalar::float64, {any_rows},
                   fmt::format("{}{}, or NaN if missing.", meaning, describe_unit(column.unit)));
  if (column.format == NumberFormat::date || column.format == NumberFormat::time) {
    // A tree may split on the last bit of a cycle's sine, so whole seconds round as the reader's
    // do.
    const double unit = column.format == NumberFormat::date ? 86'400 : 3'600;
    const Wire seconds = cells * unit;
    const Wire whole = floor(seconds + 0.5);
    cells = where(abs(seconds - whole) < 1e-5, whole / unit, cells);
  }
  for (const std::string& spelling : encoding.missing) {
    if (const std::optional<double> marker = parse_number(spelling))
      cells = where(equal(cells, *marker), no_number, cells);
  }
  return cells;
}

Wire table_values(Writer& writer, const Encoding& encoding, const KnownCells& known) {
  if (are_features(encoding.columns) && encoding.missing.empty())
    return writer.input("x", Scalar::float64, {any_rows, std::ssize(encoding.columns)});
  Wires columns;
  for (const ColumnEncoding& column : encoding.columns) {
    const Wire cells = column.reads_categories()
                           ? category_input(writer, column, known.spellings[columns.size()])
                           : number_input(writer, column, encoding);
    columns.push_back(with_axis(cells, 1));
  }
  return concatenate(columns, 1);
}

/// With zeros after its steps, up to the `shape` of a row. Too many steps are an error when it
/// runs.
Wire padded_to(const Wire& x, const Shape& shape) {
  Writer& writer = *x.writer;
  const Wire spare = concatenate({length_of(x, 0), writer.integers({shape[0]}) - length_of(x, 1),
                                  writer.integers(without_first_axis(shape))},
                                 0);
  return concatenate({x, cast(op(Scalar::float32, "ConstantOfShape", {spare}), x.type)}, 1);
}

EncodedInputs sequence_inputs(Writer& writer, const Encoding& encoding, const KnownCells& known) {
  const Index columns = std::ssize(encoding.columns);
  const Wire x = writer.input("x", Scalar::float64, {any_rows, any_steps, columns});
  const Wire length = writer.input(Encoding::length_input, Scalar::int64, {any_rows});
  const auto [features, lies_outside] = write_features(
      encoding, known, reshape(padded_to(x, {encoding.steps, columns}), {-1, columns}));
  const Wire steps = sum_before(writer.integers(std::vector<Index>(encoding.steps, 1)), 0);
  const Wire is_real = steps < with_axis(length, 1);
  const Wire by_step = reshape(features, concatenated({-1}, encoding.input_shape()));
  const Wire strange = is_real & reshape(lies_outside, {-1, encoding.steps});
  return {{{encoding.input_name(), where(with_axis(is_real, 2), by_step, 0)},
           {Encoding::length_input, length}},
          sum(cast(strange, Scalar::float32), 1) > 0};
}

Wire packed_inputs(Writer& writer, const Encoding& encoding, Scalar type) {
  Wires parts;
  for (const NamedInput& input : encoding.inputs) {
    Shape shape = concatenated({any_rows}, input.shape);
    if (input.is_padded) shape[1] = any_steps;
    Wire x =
        cast(writer.input(input.name, input.holds_integers ? Scalar::int64 : type, shape), type);
    if (input.is_padded) x = padded_to(x, input.shape);
    parts.push_back(reshape(x, {0, element_count(input.shape)}));
  }
  return concatenate(parts, 1);
}

GraphInputs declared_inputs(Writer& writer, const PosteriorContents& posterior) {
  std::vector<Value> outputs;
  for (const auto& [name, value] : posterior.outcome->parameters) outputs.push_back(value);
  GraphInputs inputs;
  for (const Value& input : row_variables(outputs)) {
    const std::string& name = Node::of(input).attributes.label;
    inputs[name] =
        writer.input(name, scalar_of(posterior), concatenated({any_rows}, input.shape()));
  }
  if (inputs.empty())
    fail("{} depends on no input, so it has no network.", in_quotes(posterior.outcome->site));
  return inputs;
}

}  // namespace

EncodedInputs write_inputs(Writer& writer, const PosteriorContents& posterior,
                           const KnownCells& known) {
  if (!posterior.encoding) return {declared_inputs(writer, posterior)};
  const Encoding& encoding = *posterior.encoding;
  const std::string name = encoding.input_name();
  if (encoding.kind == Encoding::Kind::sequences) return sequence_inputs(writer, encoding, known);
  if (encoding.kind == Encoding::Kind::arrays)
    return {{{name, packed_inputs(writer, encoding, scalar_of(posterior))}}};
  if (encoding.kind == Encoding::Kind::images) {
    return {{{name, writer.input(name, scalar_of(posterior),
                                 concatenated({any_rows}, encoding.image_shape),
                                 "Channels last, and unscaled: a picture's are 0 to 255.")}}};
  }
  const auto [features, lies_outside] =
      write_features(encoding, known, table_values(writer, encoding, known));
  return {{{name, features}}, lies_outside};
}

}  // namespace dubito::exported
