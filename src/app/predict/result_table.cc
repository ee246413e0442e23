#include "app/predict/result_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "core/system/threads.h"
#include "core/text.h"
#include "readers/typed/parquet.h"
#include "table/cells.h"

namespace dubito {
namespace {

using Texts = std::vector<std::string>;

std::string csv_lines(const ResultTable& table) {
  const std::size_t rows =
      std::visit([](const auto& cells) { return cells.size(); }, table[0].cells);
  std::string lines;
  for (std::size_t row = 0; row < rows; ++row) {
    for (const ResultColumn& column : table) {
      if (const auto* numbers = std::get_if<std::vector<double>>(&column.cells)) {
        fmt::format_to(std::back_inserter(lines), "{:.{}g}", (*numbers)[row],
                       column.digits.empty() ? ResultColumn::usual_digits : column.digits[row]);
      } else if (const auto* texts = std::get_if<Texts>(&column.cells)) {
        lines += csv_cell((*texts)[row]);
      } else {
        lines += std::to_string(std::get<std::vector<std::int64_t>>(column.cells)[row]);
      }
      lines += ',';
    }
    lines.back() = '\n';
  }
  return lines;
}

/// Gives a column of text the type `Number`, if every cell would be spelled the same again.
template <class Number>
void make_numbers(TypedColumn& column) {
  const auto* texts = std::get_if<Texts>(&column.cells);
  if (texts == nullptr || texts->empty()) return;
  std::vector<Number> numbers;
  for (const std::string& text : *texts) {
    Number& number = numbers.emplace_back();
    std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string again = fmt::to_string(number);
    if (text != again && (std::is_integral_v<Number> || text != again + ".0")) return;
  }
  column.cells = std::move(numbers);
}

}  // namespace

std::string csv_cell(std::string_view text) {
  // A number, or a sign alone, is a common class name and no formula.
  const bool is_formula =
      text.size() > 1 && trimmed(text).find_first_of("=+-@") == 0 && !parse_number(text);
  std::string cell = fmt::format("{}{}", is_formula ? "'" : "", printable(text));
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted(1, '"');
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

ResultTable copied_columns(std::span<const Column> copied, Index first, Index count,
                           const ResultTable& results) {
  ResultTable table;
  for (const Column& column : copied) {
    Texts cells;
    for (Index row = first; row < first + count; ++row) cells.emplace_back(column[row]);
    const bool is_taken = std::ranges::count(results, column.name(), &ResultColumn::name) > 0;
    table.push_back({{(is_taken ? "input_" : "") + column.name(), std::move(cells)}});
    table.back().is_copied = true;
  }
  return table;
}

ResultWriter::ResultWriter(const std::filesystem::path& path, const Console& console)
    : console_(console), is_parquet_(lower_case(path.extension().string()) == ".parquet") {
  if (is_parquet_) require_parquet();
  if (!path.empty() && path != "-") file_.emplace(path);
}

void ResultWriter::add(std::vector<ResultTable> parts, int threads) {
  if (std::exchange(is_empty_, false)) {
    std::string header;
    for (const ResultColumn& column : parts.front()) header += csv_cell(column.name) + ',';
    header.back() = '\n';
    if (!is_parquet_) write(header);
  }
  if (!is_parquet_) {
    Texts lines(parts.size());
    parallel_for(std::ssize(parts), thread_count(threads),
                 [&](Index i, int /*worker*/) { lines[i] = csv_lines(parts[i]); });
    for (const std::string& text : lines) write(text);
    return;
  }
  for (ResultTable& part : parts) {
    if (held_.empty()) {
      held_ = std::move(part);
      continue;
    }
    for (std::size_t k = 0; k < part.size(); ++k) {
      const auto append = [&]<class Cells>(Cells& all) {
        std::ranges::move(std::get<Cells>(part[k].cells), std::back_inserter(all));
      };
      std::visit(append, held_[k].cells);
    }
  }
}

void ResultWriter::write(const std::string& text) {
  if (file_) {
    file_->write(text);
  } else {
    console_.print(text);
  }
}

void ResultWriter::commit() {
  if (is_parquet_) {
    std::vector<TypedColumn> columns;
    for (ResultColumn& column : held_) {
      if (column.is_copied) {
        make_numbers<std::int64_t>(column);
        make_numbers<double>(column);
      }
      columns.push_back({std::move(column.name), std::move(column.cells)});
    }
    write(parquet_bytes(columns));
  }
  if (file_) file_->commit();
}

}  // namespace dubito
