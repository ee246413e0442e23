#include "app/datasets/test_splits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "core/fail.h"
#include "core/text.h"
#include "data/batches.h"
#include "readers/input_file.h"
#include "table/cells.h"

namespace dubito {
namespace {

[[noreturn]] void fail_on_row(std::string_view place, std::string_view cell,
                              const Dataset& dataset) {
  fail("{}: {} is not a row of the data, which has rows 0 to {}.", place, in_quotes(cell),
       dataset.all_rows - 1);
}

std::vector<bool> marks_of(std::span<const Index> rows, const Dataset& dataset,
                           std::string_view place) {
  std::vector<bool> is_listed(dataset.all_rows);
  for (const Index row : rows) {
    if (row < 0 || row >= dataset.all_rows) fail_on_row(place, std::to_string(row), dataset);
    if (is_listed[row]) {
      fail("{} names row {} twice. It should list the numbers of one split's test rows.", place,
           row);
    }
    is_listed[row] = true;
  }
  return is_listed;
}

/// `place` says which list this is.
HoldoutSplit split_as_listed(const ListedSplit& listed, const Dataset& dataset,
                             std::string_view place) {
  const std::vector<bool> is_tested = marks_of(listed.tested, dataset, place);
  if (!listed.training) return checked_split(split_without_leaks(dataset, is_tested), place);
  const std::vector<bool> is_fitted = marks_of(*listed.training, dataset, place);
  for (const Index row : listed.tested) {
    if (is_fitted[row]) fail("{} both fits and tests row {}.", place, row);
  }
  HoldoutSplit parts = split_by(dataset, is_tested);
  std::erase_if(parts.training, [&](Index row) { return !is_fitted[row]; });
  return checked_split(std::move(parts), place);
}

void require_folds(Index folds, Index rows) {
  if (folds < 2 || folds > rows || rows < 4) {
    fail("--folds is {}, but must be from 2 to the number of rows, which is {} and at least 4.",
         folds, rows);
  }
}

/// The fold of each row, dealt out in turn.
std::vector<Index> deal_rows(Index rows, Index folds, std::span<const double> strata, Key key) {
  std::vector<Index> order(rows);
  shuffle(every_row(rows), key, order);
  if (!strata.empty()) std::ranges::stable_sort(order, {}, [&](Index i) { return strata[i]; });
  std::vector<Index> fold_of(rows);
  for (Index i = 0; i < rows; ++i) fold_of[order[i]] = i % folds;
  return fold_of;
}

/// The fold of each row. A group goes where it adds least to the sum of the squared shares that the
/// folds have of each class. Large groups go first, in a random order within a factor of 2.
std::vector<Index> deal_groups(const std::vector<std::vector<Index>>& groups, Index rows,
                               Index folds, std::span<const double> strata, Key key) {
  if (folds > std::ssize(groups)) {
    fail("--folds is {}, but a group stays in one fold, and the rows form only {}.", folds,
         counted(std::ssize(groups), "group"));
  }
  const auto class_of = [&](Index i) { return strata.empty() ? 0 : static_cast<Index>(strata[i]); };
  std::vector<double> totals(strata.empty() ? 1 : static_cast<Index>(std::ranges::max(strata)) + 1);
  for (Index i = 0; i < rows; ++i) ++totals[class_of(i)];
  std::vector<Index> order(groups.size());
  shuffle(every_row(std::ssize(groups)), key, order);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index group) { return std::bit_width(groups[group].size()); });

  const std::vector<Index> every_fold = every_row(folds);
  std::vector shares(folds, std::vector<double>(totals.size()));
  std::vector<Index> sizes(folds);
  std::vector<Index> fold_of(rows);
  for (const Index group : order) {
    const Index best = std::ranges::min(every_fold, {}, [&](Index fold) {
      double cost = 0;
      for (const Index i : groups[group]) cost += shares[fold][class_of(i)] / totals[class_of(i)];
      return std::pair(cost, sizes[fold]);
    });
    for (const Index i : groups[group]) {
      shares[best][class_of(i)] += 1 / totals[class_of(i)];
      fold_of[i] = best;
    }
    sizes[best] += std::ssize(groups[group]);
  }
  return fold_of;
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
  require_folds(folds, rows);
  const std::vector<std::vector<Index>> groups = grouped_positions(dataset);
  const std::vector<Index> fold_of = groups.empty() ? deal_rows(rows, folds, strata, key)
                                                    : deal_groups(groups, rows, folds, strata, key);
  std::vector<HoldoutSplit> splits;
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<bool> is_tested(dataset.all_rows);
    for (Index i = 0; i < rows; ++i) is_tested[dataset.rows[i]] = fold_of[i] == fold;
    splits.push_back(checked_split(split_by(dataset, is_tested), "a fold of whole groups"));
  }
  return splits;
}

std::vector<HoldoutSplit> forward_folds(const Dataset& dataset, Index folds) {
  const Index rows = std::ssize(dataset.rows);
  require_folds(folds, rows);
  std::vector<Index> starts;
  for (Index left = folds; left > 0; --left) starts.push_back(rows - left * rows / (folds + 1));
  return forward_splits(dataset, starts, "--folds");
}

std::vector<HoldoutSplit> listed_splits(const std::vector<ListedSplit>& lists,
                                        const Dataset& dataset) {
  if (lists.empty()) fail("--splits lists no splits.");
  std::vector<HoldoutSplit> splits;
  splits.reserve(lists.size());
  for (const ListedSplit& listed : lists) {
    splits.push_back(split_as_listed(listed, dataset, fmt::format("split {}", splits.size())));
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
    splits.push_back(split_as_listed({.tested = std::move(tested)}, dataset, place));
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
