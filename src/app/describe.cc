#include "app/describe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/shape.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

std::size_t letters_in(std::string_view text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

std::string describe_column(const ColumnEncoding& column) {
  return encoder_of(column).describe(column) + (column.missing_indicator ? "; some missing" : "");
}

}  // namespace

std::string aligned(const std::vector<std::vector<std::string>>& lines) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      widths[i] = std::max(widths[i], letters_in(cells[i]));
    }
  }
  std::string text;
  for (const std::vector<std::string>& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text.append(2 + (i == 0 ? 0 : widths[i - 1] - letters_in(cells[i - 1])), ' ');
      text += cells[i];
    }
    text += '\n';
  }
  return text;
}

std::string describe_image(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape, " x "));
}

std::string describe_kind(Encoding::Kind kind) {
  if (kind == Encoding::Kind::table) return "a table";
  if (kind == Encoding::Kind::arrays) return "named arrays";
  return kind == Encoding::Kind::images ? "images" : "sequences";
}

std::string describe_task(const Encoding& encoding) {
  const std::string names = quoted_list(encoding.target_names());
  if (!encoding.classifies()) {
    std::string text = fmt::format("regression of {}", names);
    for (const TargetEncoding& target : encoding.targets) {
      if (target.unit.empty()) continue;
      if (encoding.targets.size() > 1) text += "; " + in_quotes(target.name);
      text += describe_unit(target.unit);
    }
    return text;
  }
  if (encoding.has_labels()) return fmt::format("several labels a row: {}", names);
  const char* const each = encoding.label_shape.size() == 2 ? "each pixel" : "each token";
  return fmt::format("classification of {} into {}: {}", encoding.has_positions() ? each : names,
                     counted(std::ssize(encoding.classes), "class"),
                     quoted_list(encoding.classes, 10));
}

std::string describe_columns(const Encoding& encoding, std::span<const LeftOutColumn> left_out) {
  constexpr std::size_t most_lines = 40;
  const bool is_wide = encoding.columns.size() > most_lines;
  std::vector<std::vector<std::string>> lines;
  Index numbers = 0;
  for (const ColumnEncoding& column : encoding.columns) {
    if (is_wide && is_one_number(column) && column.format < NumberFormat::date &&
        column.unit.empty()) {
      ++numbers;
    } else {
      lines.push_back({in_quotes(column.name), describe_column(column)});
    }
  }
  if (numbers > 0) lines.push_back({counted(numbers, "column"), "numbers"});
  for (const auto& [name, reason] : left_out.first(std::min(left_out.size(), most_lines))) {
    lines.push_back({in_quotes(name), fmt::format("left out: {}", reason)});
  }
  if (left_out.size() > most_lines) {
    lines.push_back({counted(std::ssize(left_out) - most_lines, "more column"), "left out"});
  }
  return aligned(lines);
}

std::string describe_inputs(const Encoding& encoding) {
  if (encoding.kind == Encoding::Kind::table) return describe_columns(encoding);
  if (encoding.kind == Encoding::Kind::sequences) {
    return fmt::format("  sequences of up to {}, each with\n{}", counted(encoding.steps, "step"),
                       describe_columns(encoding));
  }
  std::vector<std::vector<std::string>> lines;
  lines.reserve(encoding.inputs.size());
  for (const NamedInput& input : encoding.inputs) {
    lines.push_back({in_quotes(input.name), input.is_padded
                                                ? "up to " + counted(input.shape[0], "token")
                                                : to_string(input.shape)});
  }
  if (!lines.empty()) return aligned(lines);
  return aligned({{"images", describe_image(encoding.image_shape)}});
}

}  // namespace dubito
