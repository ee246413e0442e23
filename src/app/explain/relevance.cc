#include "app/explain/relevance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/describe.h"
#include "app/tables/background.h"
#include "app/tables/probe.h"
#include "core/text.h"

namespace dubito {

std::vector<Relevance> rank_inputs(const Posterior& posterior) {
  constexpr Index draws = 10;
  constexpr Index most_cells = 10'000'000;
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (!contents.encoding || contents.encoding->kind != Encoding::Kind::table) return {};
  const Encoding& encoding = *contents.encoding;
  const Index width = encoding.input_shape().front();
  const Index columns = std::ssize(encoding.columns);
  const Index rows = std::min(background_rows, most_cells / (columns * width));
  if (rows < 2) return {};

  // Before all the rows with one column changed come those rows as they are.
  const std::vector<double> usual = background_of(contents, rows);
  std::vector<double> features = usual;
  for (const std::vector<Index>& own : features_by_column(encoding)) {
    const auto first = features.insert(features.end(), usual.begin(), usual.end());
    for (Index row = 0; row < rows; ++row) {
      for (const Index j : own) first[row * width + j] = usual[(row + 1) % rows * width + j];
    }
  }
  const NetworkProbe probe(contents, 1);
  const std::vector<double> locations = probe.locations(std::move(features), draws);

  const Index size = rows * probe.outputs();
  std::vector<Relevance> ranking;
  double total = 0;
  for (Index k = 0; k < columns; ++k) {
    double squares = 0;
    for (Index i = 0; i < size; ++i)
      squares += std::pow(locations[(k + 1) * size + i] - locations[i], 2);
    ranking.push_back({.column = encoding.columns[k].name, .share = std::sqrt(squares)});
    total += ranking.back().share;
  }
  if (!std::isnormal(total)) return {};
  for (Relevance& entry : ranking) entry.share /= total;
  std::ranges::stable_sort(ranking, std::greater(), &Relevance::share);
  return ranking;
}

std::string describe_relevance(const std::vector<Relevance>& ranking) {
  constexpr std::size_t most_lines = 20;
  if (ranking.empty()) return "";
  std::vector<std::vector<std::string>> lines;
  double rest = 0;
  for (const auto& [column, share] : ranking) {
    if (lines.size() < most_lines) {
      lines.push_back({in_quotes(column), fmt::format("{:5.1f}%", 100 * share)});
    } else {
      rest += share;
    }
  }
  if (ranking.size() > most_lines) {
    lines.push_back({counted(std::ssize(ranking) - most_lines, "more column"),
                     fmt::format("{:5.1f}%", 100 * rest)});
  }
  return "Relevance\n" + aligned(lines);
}

}  // namespace dubito
