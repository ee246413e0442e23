#include "app/evaluate/report_extras.h"

#include <algorithm>
#include <cmath>

#include "app/datasets/holdout_split.h"
#include "core/shape.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

Tensor image_at(const std::vector<Examples>& chunks, Index row) {
  auto chunk = chunks.begin();
  for (; row >= chunk->rows(); ++chunk) row -= chunk->rows();
  return chunk->inputs.rows(row, 1);
}

/// Three channels are shown as colour, and of any other number the first. A large image is
/// thinned, to keep the page small.
void set_pixels(ImageCase& shown, const Tensor& image, PixelRange range) {
  constexpr Index longest_side = 96;
  const Index height = image.shape()[1];
  const Index width = image.shape()[2];
  const Index channels = image.shape()[3];
  const Index step = divide_up(std::max(height, width), longest_side);
  shown.shape = {divide_up(height, step), divide_up(width, step), channels == 3 ? 3 : 1};
  const double span = std::max(range.white - range.black, 1e-30);
  for (Index y = 0; y < height; y += step) {
    for (Index x = 0; x < width; x += step) {
      for (Index channel = 0; channel < shown.shape[2]; ++channel) {
        const double light = (image[(y * width + x) * channels + channel] - range.black) / span;
        shown.pixels.push_back(std::lround(255 * std::clamp(light, 0.0, 1.0)));
      }
    }
  }
}

Histogram histogram_of(const std::string& site, const Tensor& draws) {
  constexpr Index bins = 40;
  std::vector<double> values;
  for (Index i = 0, size = draws.size(); i < size; ++i) {
    if (std::isfinite(draws[i])) values.push_back(draws[i]);
  }
  if (values.empty()) return {site};
  const auto at_rank = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const std::size_t outer = values.size() / 1000;
  Histogram histogram{site, at_rank(outer), at_rank(values.size() - 1 - outer)};
  if (histogram.highest == histogram.lowest) histogram.highest += 1;
  histogram.shares.resize(bins);
  for (const double value : values) {
    const double place = (value - histogram.lowest) / (histogram.highest - histogram.lowest);
    if (!(place >= 0 && place <= 1)) continue;
    histogram.shares[std::min(static_cast<Index>(place * bins), bins - 1)] += 1.0 / values.size();
  }
  return histogram;
}

}  // namespace

std::vector<Tensor> inputs_of(const std::vector<Examples>& chunks) {
  std::vector<Tensor> inputs;
  inputs.reserve(chunks.size());
  for (const Examples& chunk : chunks) inputs.push_back(chunk.inputs);
  return inputs;
}

void add_image_cases(Assessment& assessment, const std::vector<ClassRow>& rows,
                     const std::vector<Examples>& chunks) {
  if (!find_score(assessment.scores, "entropy")) return;
  std::vector<Index> order = every_row(std::ssize(rows));
  std::ranges::stable_sort(order, {}, [&](Index row) { return rows[row].entropy; });
  const PixelRange range = pixel_range(inputs_of(chunks));
  const auto case_of = [&](Index row) {
    const ClassRow& scored = rows[row];
    ImageCase shown{row, scored.label, scored.prediction, scored.confidence, scored.entropy};
    set_pixels(shown, image_at(chunks, row), range);
    return shown;
  };
  for (std::size_t i = 0; i < std::min<std::size_t>(12, order.size() / 2); ++i) {
    assessment.most_certain.push_back(case_of(order[i]));
    assessment.least_certain.push_back(case_of(order[order.size() - 1 - i]));
  }
}

std::vector<Histogram> weight_histograms(const Posterior& posterior) {
  constexpr std::size_t most_sites = 6;
  constexpr Index most_values = 1 << 20;
  std::vector<Histogram> histograms;
  for (const auto& [site, value] : PosteriorContents::of(posterior).latents) {
    if (!site.ends_with("weight") || value.per_row() || histograms.size() == most_sites) continue;
    const Index draws = std::clamp<Index>(most_values / element_count(value.shape()), 1, 100);
    histograms.push_back(
        histogram_of(site, posterior.sample(site, {.draws = draws, .threads = 1})));
  }
  return histograms;
}

}  // namespace dubito
