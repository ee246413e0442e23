#include "encoding/columns/text.h"

#include <array>
#include <bit>
#include <numeric>

#include "core/hash.h"
#include "core/text.h"
#include "encoding/columns/column_encoder.h"

namespace dubito {
namespace {

/// Words part at any sign of ASCII or Latin-1, and at Unicode's general punctuation. A symbol or an
/// emoji is a word, and so is each character of Chinese and Japanese, which have no spaces.
std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  const auto end_at = [&](std::size_t end, std::size_t next) {
    if (end > start) words.push_back(text.substr(start, end - start));
    start = next;
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < 0x80 && !is_digit(text[i]) && (byte < 'a' || byte > 'z')) end_at(i, i + 1);
    if (byte == 0xC2) end_at(i, i + 2);
    if (text.substr(i).starts_with("\xE2\x80")) end_at(i, i + 3);
    const std::size_t next = i + (byte == 0xF0 ? 4 : 3);
    if ((byte < 0xE2 || byte > 0xE9) && byte != 0xF0) continue;
    if (start <= i) end_at(i, i);
    end_at(next, next);
  }
  end_at(text.size(), text.size());
  return words;
}

Index score_count(const ColumnEncoding& column) {
  return std::ssize(column.array("weights")) / (text_folds * std::ssize(column.array("ngrams")));
}

/// Up to four scores share the 52 bits of a double. Each has its number, if some are left out, and
/// its value from -8 to 8.
struct Packing {
  static constexpr double reach = 8;

  Index entries;
  unsigned entry_bits;
  unsigned value_bits;

  explicit Packing(Index scores)
      : entries(std::min<Index>(scores, 4)),
        entry_bits(52 / static_cast<unsigned>(entries)),
        value_bits(entry_bits -
                   (scores > entries ? std::bit_width(static_cast<unsigned>(scores - 1)) : 0)) {}

  /// The code of a score of 0.
  [[nodiscard]] double middle() const { return std::ldexp(1, static_cast<int>(value_bits) - 1); }
};

void encode_text(const ColumnEncoding& column, double value, double* features) {
  const Index scores = score_count(column);
  const Packing packing(scores);
  auto bits = static_cast<std::uint64_t>(std::clamp(value, 0.0, 0x1p52));
  for (Index entry = packing.entries - 1; entry >= 0; --entry, bits >>= packing.entry_bits) {
    const std::uint64_t own = bits % (std::uint64_t{1} << packing.entry_bits);
    const Index k =
        scores > packing.entries ? static_cast<Index>(own >> packing.value_bits) : entry;
    const auto code = static_cast<double>(own % (std::uint64_t{1} << packing.value_bits));
    if (k < scores) features[k] = (code / packing.middle() - 1) * Packing::reach;
  }
}

bool is_sound_text(const ColumnEncoding& column) {
  const std::vector<double>& ngrams = column.array("ngrams");
  return !ngrams.empty() && std::ranges::is_sorted(ngrams) && score_count(column) >= 1 &&
         score_count(column) <= most_text_scores &&
         std::ssize(column.array("limits")) == 2 * score_count(column) &&
         std::ranges::all_of(column.array("limits"), [](double x) { return std::isfinite(x); }) &&
         std::ranges::all_of(column.array("weights"), [](double w) { return std::abs(w) < 1e12; });
}

}  // namespace

HashedText::HashedText(std::string_view text) {
  const std::string folded = case_folded(text);
  const std::vector<std::string_view> words = words_in(folded);
  Key whole;
  std::uint64_t previous = 0;
  for (const std::string_view word : words) {
    const std::uint64_t own = hash_bytes(std::as_bytes(std::span(word)));
    ngrams.push_back(static_cast<std::uint32_t>(own));
    ngrams.push_back(
        static_cast<std::uint32_t>(Key(std::exchange(previous, own)).with(own).bits()));
    whole = whole.with(own);
  }
  ngrams.push_back(static_cast<std::uint32_t>(std::bit_width(words.size())));
  std::ranges::sort(ngrams);
  ngrams.erase(std::unique(ngrams.begin(), ngrams.end()), ngrams.end());
  dither = whole.uniform() - 0.5;
  fold = static_cast<Index>(whole.bits() % text_folds);
}

double text_value(const ColumnEncoding& column, std::string_view text) {
  const HashedText hashed(text);
  const std::vector<double>& known = column.array("ngrams");
  const Index count = score_count(column);
  const double* weights = &column.array("weights")[hashed.fold * std::ssize(known) * count];
  std::array<double, most_text_scores> scores{};
  for (const double ngram : hashed.ngrams) {
    const auto found = std::ranges::lower_bound(known, ngram);
    if (found == known.end() || *found != ngram) continue;
    for (Index k = 0; k < count; ++k) scores[k] += weights[(found - known.begin()) * count + k];
  }

  const std::vector<double>& limits = column.array("limits");
  for (Index k = 0; k < count; ++k) {
    scores[k] /= std::sqrt(static_cast<double>(hashed.ngrams.size()));
    scores[k] = std::min(std::max(scores[k], limits[2 * k]), limits[2 * k + 1]);
    scores[k] = (scores[k] + hashed.dither) / 1000;
  }

  const Packing packing(count);
  std::vector<std::uint64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (count > packing.entries)
    std::ranges::stable_sort(order, std::greater(), [&](auto k) { return std::abs(scores[k]); });
  std::uint64_t bits = 0;
  for (const std::uint64_t k : std::span(order).first(packing.entries)) {
    const double code = std::round((scores[k] / Packing::reach + 1) * packing.middle());
    bits = bits << packing.entry_bits | (count > packing.entries ? k << packing.value_bits : 0) |
           static_cast<std::uint64_t>(std::clamp(code, 0.0, 2 * packing.middle() - 1));
  }
  return static_cast<double>(bits);
}

ColumnEncoder text_encoder() {
  return {.kind = "text",
          .features = score_count,
          .encode = encode_text,
          .describe =
              [](const ColumnEncoding& column) {
                return "text, by " + counted(std::ssize(column.array("ngrams")), "hashed n-gram");
              },
          .is_sound = is_sound_text};
}

}  // namespace dubito
