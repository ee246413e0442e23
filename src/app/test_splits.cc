#include "app/test_splits.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/cells.h"
#include "core/fail.h"
#include "core/text.h"
#include "data/batches.h"
#include "data/input_file.h"

namespace dubito {
namespace {

HoldoutSplit split_by(const Dataset& dataset, const std::vector<bool>& is_tested) {
  HoldoutSplit parts;
  for (const Index row : dataset.rows) {
    (is_tested[row] ? parts.held_out : parts.training).push_back(row);
  }
  return parts;
}

[[noreturn]] void fail_on_row(std::string_view place, std::string_view cell,
                              const Dataset& dataset) {
  fail("{}: {} is not a row of the data, which has rows 0 to {}.", place, in_quotes(cell),
       dataset.all_rows - 1);
}

/// `place` says which list of test rows this is.
HoldoutSplit split_testing(std::span<const Index> tested, const Dataset& dataset,
                           std::string_view place) {
  std::vector<bool> is_tested(dataset.all_rows);
  for (const Index row : tested) {
    if (row < 0 || row >= dataset.all_rows) fail_on_row(place, std::to_string(row), dataset);
    if (is_tested[row]) {
      fail("{} names row {} twice. It should list the numbers of one split's test rows.", place,
           row);
    }
    is_tested[row] = true;
  }
  HoldoutSplit parts = split_by(dataset, is_tested);
  if (parts.held_out.empty() || parts.training.size() < 2) {
    fail("{} leaves {} to fit and {} to test on, but must leave at least 2 and 1.", place,
         counted(std::ssize(parts.training), "row"), parts.held_out.size());
  }
  return parts;
}

/// With lines that end in \n, and cells between commas.
std::string plain_text(InputFile& file) {
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (const std::size_t count = file.read(std::as_writable_bytes(std::span(buffer)))) {
    text.append(buffer.data(), count);
  }
  if (text.find('\0') != std::string::npos) fail("{} is not UTF-8 text.", file.name());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::ranges::replace_if(
      text,
      [](char letter) { return std::string_view("; \t\"").find(letter) != std::string::npos; },
      ',');
  return text;
}

}  // namespace

std::vector<HoldoutSplit> random_folds(const Dataset& dataset, Index folds,
                                       std::span<const double> strata, Key key) {
  const Index rows = std::ssize(dataset.rows);
  if (folds < 2 || folds > rows || rows < 4) {
    fail("--folds is {}, but must be from 2 to the number of rows, which is {} and at least 4.",
         folds, rows);
  }
  std::vector<Index> order(rows);
  shuffle(every_row(rows), key, order);
  if (!strata.empty()) std::ranges::stable_sort(order, {}, [&](Index i) { return strata[i]; });
  std::vector<HoldoutSplit> splits;
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<bool> is_tested(dataset.all_rows);
    for (Index i = fold; i < rows; i += folds) is_tested[dataset.rows[order[i]]] = true;
    splits.push_back(split_by(dataset, is_tested));
  }
  return splits;
}

std::vector<HoldoutSplit> listed_splits(const std::vector<std::vector<Index>>& lists,
                                        const Dataset& dataset) {
  if (lists.empty()) fail("--splits lists no splits.");
  std::vector<HoldoutSplit> splits;
  splits.reserve(lists.size());
  for (const std::vector<Index>& tested : lists) {
    splits.push_back(split_testing(tested, dataset, fmt::format("split {}", splits.size())));
  }
  return splits;
}

std::vector<HoldoutSplit> read_splits(const std::filesystem::path& path, const Dataset& dataset) {
  InputFile file(path);
  std::vector<HoldoutSplit> splits;
  Index number = 0;
  std::size_t longest = 0;
  for (const std::string& line : split(plain_text(file), '\n')) {
    ++number;
    std::vector<std::string> cells = split(line, ',');
    if (number == 1 && line.starts_with(",0,1")) {
      fail("{} starts with a header, as pandas writes one. Save it with header=False, index=False.",
           file.name());
    }
    std::erase(cells, "");
    if (cells.empty()) continue;
    longest = std::max(longest, cells.size());
    const std::string place = fmt::format("{} line {}", file.name(), number);
    std::vector<Index> tested;
    for (const std::string& cell : cells) {
      const double row = parse_number(cell).value_or(-1);
      if (!(row >= 0 && row < dataset.all_rows && row == std::floor(row)))
        fail_on_row(place, cell, dataset);
      tested.push_back(static_cast<Index>(row));
    }
    splits.push_back(split_testing(tested, dataset, place));
  }
  if (splits.empty()) fail("{} lists no splits.", file.name());
  if (longest == 1 && splits.size() > 1) {
    fail(
        "{} has one row on each line, but a line is a whole split. Put a split's test rows on one "
        "line, or to leave one row out at a time use --folds {}.",
        file.name(), dataset.rows.size());
  }
  return splits;
}

}  // namespace dubito
