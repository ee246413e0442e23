#include "app/evaluate/row_sample.h"

#include <algorithm>

#include "data/batches.h"
#include "predictive/parameters.h"

namespace dubito {

RowSample::RowSample(const Encoding& encoding)
    : width_(encoding.input_shape().front()),
      most_rows_(std::clamp<Index>(4'000'000 / width_, 500, 20'000)) {}

void RowSample::add(const Examples& chunk) {
  std::vector<double> features;
  for (Index row = 0; row < chunk.rows(); ++row, ++seen_) {
    const Index place = seen_ < most_rows_ ? seen_ : number_below(seen_ + 1, Key(seen_));
    if (place >= most_rows_) continue;
    const auto keep = [&](std::span<const double> own, std::vector<double>& all) {
      all.resize(std::max(all.size(), (place + 1) * own.size()));
      std::ranges::copy(own, all.begin() + place * std::ssize(own));
    };
    copy_row(chunk.inputs, row, features);
    keep(features, features_);
    for (const auto member : {&Examples::targets, &Examples::weights, &Examples::cells}) {
      const std::size_t size = (chunk.*member).size() / chunk.rows();
      keep(std::span(chunk.*member).subspan(row * size, size), kept_.*member);
    }
  }
}

Examples RowSample::rows() && {
  kept_.inputs = Tensor({std::min(seen_, most_rows_), width_}, std::move(features_));
  return std::move(kept_);
}

}  // namespace dubito
