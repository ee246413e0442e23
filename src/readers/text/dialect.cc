#include "readers/text/dialect.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "table/amounts.h"
#include "table/cells.h"
#include "table/dates.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

std::string_view line_at(std::string_view text, std::size_t offset) {
  text.remove_prefix(offset);
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The bytes of the line at `offset`, with its ending.
std::size_t line_bytes(std::string_view text, std::size_t offset) {
  const std::size_t end = offset + line_at(text, offset).size();
  return std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()) - offset;
}

Index commonest_width(const std::vector<SampleRecord>& records) {
  std::map<Index, Index, std::greater<>> counts;
  for (const SampleRecord& record : records)
    counts[std::ssize(record.cells)] += record.is_sound ? 1 : 0;
  if (counts.empty()) return 0;
  return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })
      ->first;
}

Sample split_head(const RecordReader& reader, char separator, TextPosition start) {
  constexpr std::size_t most_records = 200;
  constexpr std::size_t longest_title = 1U << 12U;
  using Status = Splitter::Status;
  const std::string& head = reader.head();
  Sample sample{.separator = separator, .start = start};
  Splitter splitter(separator);
  for (TextPosition at = start; at.offset < head.size() && sample.records.size() < most_records;) {
    Splitter::Outcome outcome = splitter.split(head, at.offset, reader.head_is_all());
    if (outcome.status == Status::incomplete) break;
    const std::vector<std::string_view>& cells = splitter.cells();
    if (outcome.status == Status::open_quote || outcome.status == Status::too_many_cells) {
      // It may be a title. If it is not, the reader will come to it and say what is wrong.
      outcome = {.bytes = line_bytes(head, at.offset), .lines = 1};
      sample.records.push_back(
          {at, split(line_at(head, at.offset).substr(0, longest_title), separator), false});
    } else if (!std::ranges::all_of(cells, &std::string_view::empty)) {
      sample.records.push_back({at, {cells.begin(), cells.end()}});
    }
    at = {at.offset + outcome.bytes, at.line + outcome.lines};
  }
  sample.width = commonest_width(sample.records);
  return sample;
}

/// The records that are split alike, into two cells or more.
Index regular_records(const Sample& sample) {
  if (sample.width < 2) return 0;
  return std::ranges::count_if(sample.records, [&](const SampleRecord& record) {
    return record.is_sound && std::ssize(record.cells) == sample.width;
  });
}

template <class Test>
bool most_records_have(const Sample& sample, const Test& is_such_a_cell) {
  const auto has_one = [&](const SampleRecord& record) {
    return std::ranges::any_of(record.cells, is_such_a_cell);
  };
  return 2 * std::ranges::count_if(sample.records, has_one) >= std::ssize(sample.records);
}

bool is_known_amount(std::string_view cell) {
  const std::optional<Amount> amount = split_amount(cell);
  return amount && amount->kind == Amount::Kind::known;
}

/// Whether spaces separate the columns, although the `rival` splits the lines too: by the one tab
/// before a name, say, or at each decimal comma.
bool spaces_win(const Sample& spaces, const Sample& rival) {
  if (regular_records(spaces) == 0 || regular_records(spaces) < regular_records(rival))
    return false;
  if (regular_records(rival) == 0) return !most_records_have(rival, is_known_amount);  // 72 kg
  if (rival.separator == '\t') {
    return most_records_have(rival, [](const std::string& cell) {
      const std::vector<std::string> parts = split(cell, ' ');
      const auto numbers = std::ranges::count(parts, CellKind::number, kind_of);
      const bool is_one_value = parse_number(cell, DecimalMark::point) ||
                                parse_number(cell, DecimalMark::comma) ||
                                kind_of(cell) == CellKind::date;
      return numbers >= 2 && !is_one_value &&
             numbers + std::ranges::count(parts, "") == std::ssize(parts);
    });
  }
  const auto is_cut_by_rival = [&](const std::string& cell) {
    const bool was_quoted = cell.find(' ') != std::string::npos;
    return !was_quoted && cell.find(rival.separator) != std::string::npos &&
           !parse_number(cell, DecimalMark::comma) && !parse_number(cell, DecimalMark::point);
  };
  return 2 * regular_records(rival) < std::ssize(rival.records) ||
         !most_records_have(spaces, is_cut_by_rival);
}

/// The separator of Excel's "sep=;" line, which saving the file again pads with empty cells.
std::optional<char> declared_separator(std::string_view line) {
  if (line.starts_with('"') && line.size() > 6 && line[6] == '"') line = line.substr(1, 5);
  if (line.size() < 5 || lower_case(line.substr(0, 4)) != "sep=" || line[4] == '"' ||
      line.find_first_not_of(line[4], 4) != std::string_view::npos) {
    return std::nullopt;
  }
  return line[4];
}

}  // namespace

Sample sample_of(const RecordReader& reader, std::optional<char> separator,
                 std::span<const std::string> names) {
  const std::string& head = reader.head();
  if (const std::optional<char> declared = declared_separator(line_at(head, 0))) {
    return split_head(reader, separator.value_or(*declared), {line_bytes(head, 0), 2});
  }
  if (separator) return split_head(reader, *separator, {});

  // The comma loses ties, since names and numbers often hold one.
  Sample best = split_head(reader, by_nothing, {});
  const bool starts_with_the_name = names.size() == 1 && !best.records.empty() &&
                                    folded(best.records[0].cells[0]) == folded(names[0]);
  Sample one_column = starts_with_the_name ? best : Sample{};
  for (const char candidate : "\t;,|"sv) {
    if (head.find(candidate) == std::string::npos) continue;
    Sample sample = split_head(reader, candidate, {});
    const bool is_the_first = best.separator == by_nothing && !sample.records.empty() &&
                              sample.records[0].cells.size() > 1;
    if (is_the_first || regular_records(sample) > regular_records(best)) best = std::move(sample);
  }
  if (Sample spaces = split_head(reader, by_spaces, {}); spaces_win(spaces, best)) {
    best = std::move(spaces);
  }
  // Unless the name comes again among others, it heads one column, whose commas are decimal.
  const auto names_it = [&](const std::string& cell) { return folded(cell) == folded(names[0]); };
  const auto is_header = [&](const SampleRecord& record) {
    return record.cells.size() > 1 && std::ranges::any_of(record.cells, names_it);
  };
  if (starts_with_the_name && std::ranges::none_of(best.records, is_header)) return one_column;
  return best.records.empty() ? Sample{} : best;
}

CellKind kind_of(std::string_view cell) {
  if (parse_number(cell) || is_formatted_number(cell) || is_known_amount(cell)) {
    return CellKind::number;
  }
  return is_date_or_time(cell) ? CellKind::date : CellKind::text;
}

}  // namespace dubito
