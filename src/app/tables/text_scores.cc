#include "app/tables/text_scores.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "algorithms/ridge.h"
#include "app/tables/cell_values.h"
#include "app/tables/probe.h"
#include "app/tables/responses.h"
#include "encoding/cells.h"
#include "encoding/columns/text.h"
#include "encoding/learn/target.h"

namespace dubito {
namespace {

/// The texts of some rows, as a matrix of their commonest n-grams weighted by rarity (TF-IDF).
class Corpus {
 public:
  Corpus(const std::vector<HashedText>& texts, Index most_ngrams) {
    // An n-gram of fewer texts could not be tested, and might point to a person.
    constexpr Index fewest_texts = 3;
    std::unordered_map<std::uint32_t, Index> counts;
    for (const HashedText& text : texts) {
      for (const std::uint32_t ngram : text.ngrams) ++counts[ngram];
    }
    std::vector<std::pair<Index, std::uint32_t>> ranked;
    for (const auto& [ngram, count] : counts) {
      if (count >= fewest_texts) ranked.emplace_back(count, ngram);
    }
    std::ranges::sort(ranked, std::greater());
    ranked.resize(std::min(std::ssize(ranked), most_ngrams));
    std::ranges::sort(ranked, {}, &std::pair<Index, std::uint32_t>::second);
    for (const auto& [count, ngram] : ranked) {
      ngrams_.push_back(ngram);
      matrix_.column_scales.push_back((1 + std::log(static_cast<double>(texts.size()) / count)) /
                                      4);
    }
    for (const HashedText& text : texts) add(text);
  }

  [[nodiscard]] const std::vector<double>& ngrams() const { return ngrams_; }

  /// The ridge that predicts the first fold best.
  [[nodiscard]] double best_ridge(std::span<const double> response) const {
    constexpr std::array ridges{0.25, 1.0, 4.0, 16.0, 64.0};
    std::array<double, ridges.size()> squares{};
    for (std::size_t i = 0; i < ridges.size(); ++i) {
      const auto weights = ridge_regression(matrix_, response, outside_[0], ridges[i]);
      for (const Index row : inside_[0])
        squares[i] += std::pow(matrix_.times(row, weights) - response[row], 2);
    }
    return ridges[std::ranges::min_element(squares) - squares.begin()];
  }

  struct Fit {
    std::array<std::vector<double>, text_folds> weights{};  ///< That give scores of variance 1.
    std::array<double, 2> limits{};
    double correlation = 0;  ///< Of those scores with the response, in the rows left out.
  };

  [[nodiscard]] Fit cross_fit(std::span<const double> response, double ridge) const {
    Fit fit;
    double squares = 1e-12;
    double products = 0;
    std::vector<double> scores;
    for (Index fold = 0; fold < text_folds; ++fold) {
      fit.weights[fold] = ridge_regression(matrix_, response, outside_[fold], ridge);
      for (const Index row : inside_[fold]) {
        const double score = scores.emplace_back(matrix_.times(row, fit.weights[fold]));
        squares += score * score / std::ssize(response);
        products += score * response[row] / std::ssize(response);
      }
    }
    std::ranges::sort(scores);
    const std::size_t outer = scores.size() / 1'000;
    fit.limits = {scores[outer] / std::sqrt(squares),
                  scores[scores.size() - 1 - outer] / std::sqrt(squares)};
    fit.correlation = products / std::sqrt(squares);
    for (std::vector<double>& weights : fit.weights) {
      for (std::size_t j = 0; j < weights.size(); ++j)
        weights[j] *= matrix_.column_scales[j] / std::sqrt(squares);
    }
    return fit;
  }

 private:
  void add(const HashedText& text) {
    for (Index fold = 0; fold < text_folds; ++fold)
      (fold == text.fold ? inside_ : outside_)[fold].push_back(std::ssize(matrix_.rows));
    std::vector<std::int32_t>& row = matrix_.rows.emplace_back();
    for (const double ngram : text.ngrams) {
      const auto found = std::ranges::lower_bound(ngrams_, ngram);
      if (found != ngrams_.end() && *found == ngram)
        row.push_back(static_cast<std::int32_t>(found - ngrams_.begin()));
    }
    matrix_.row_scales.push_back(1 / std::sqrt(static_cast<double>(text.ngrams.size())));
  }

  std::vector<double> ngrams_;
  SparseRows matrix_;
  std::array<std::vector<Index>, text_folds> inside_, outside_;
};

/// Returns whether the text tells anything.
bool learn_text(ColumnEncoding& column, const std::vector<HashedText>& texts,
                const Responses& responses) {
  const Index scores = std::ssize(responses);
  const Corpus corpus(texts, std::clamp<Index>(100'000 / scores, 3'000, 30'000));
  const Index ngrams = std::ssize(corpus.ngrams());
  const double ridge = corpus.best_ridge(responses.front());
  column.arrays["ngrams"] = corpus.ngrams();
  std::vector<double>& weights = column.arrays["weights"];
  weights.resize(text_folds * ngrams * scores);
  double best = 0;
  for (Index k = 0; k < scores; ++k) {
    const Corpus::Fit fit = corpus.cross_fit(responses[k], ridge);
    best = std::max(best, fit.correlation);
    for (const double limit : fit.limits)
      column.arrays["limits"].push_back(std::round(1000 * limit) + 0.0);
    for (Index i = 0; i < text_folds * ngrams; ++i)
      weights[i * scores + k] = std::round(1000 * fit.weights[i / ngrams][i % ngrams]) + 0.0;
  }
  // The folds share their training rows, which about doubles a chance correlation's variance.
  return best * std::sqrt(static_cast<double>(texts.size()) / 2) >
         std::sqrt(2 * std::log(20 * static_cast<double>(scores)));
}

/// Of more classes than there are scores, the commonest have one each.
Responses text_responses(Encoding encoding, std::vector<double> targets) {
  const Index classes = std::ssize(encoding.classes);
  if (classes <= most_text_scores) return responses_of(encoding, targets, most_text_scores);
  const std::vector<Index> order = commonest_first(targets, classes);
  std::vector<double> ranks(classes);
  for (Index rank = 0; rank < classes; ++rank) ranks[order[rank]] = static_cast<double>(rank);
  for (double& label : targets) label = ranks[static_cast<Index>(label)];
  encoding.classes.resize(most_text_scores);
  return responses_of(encoding, targets, most_text_scores);
}

}  // namespace

void learn_texts(LearnedEncoding& learned, const Table& table, std::span<const Index> rows) {
  Encoding& encoding = learned.encoding;
  if (std::ranges::none_of(encoding.columns, &ColumnEncoding::is_text)) return;
  const std::vector<Index> sample =
      picked(std::vector(rows.begin(), rows.end()), spaced_rows(std::ssize(rows), 100'000));
  const Responses responses = text_responses(encoding, read_targets(encoding, table, sample));
  const MissingCells missing(encoding.missing);
  std::vector<ColumnEncoding> kept;
  for (ColumnEncoding& column : encoding.columns) {
    std::vector<HashedText> texts;
    for (std::size_t i = 0; column.is_text() && i < sample.size(); ++i) {
      const std::string_view cell = (*table.find(column.name))[sample[i]];
      texts.emplace_back(missing.among_text(cell) ? "" : cell);
    }
    if (!column.is_text() || learn_text(column, texts, responses)) {
      kept.push_back(std::move(column));
    } else {
      learned.left_out.push_back(
          {column.name, "free text whose words tell nothing; --as-category keeps it"});
    }
  }
  encoding.columns = std::move(kept);
}

}  // namespace dubito
