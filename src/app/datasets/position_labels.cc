#include "app/datasets/position_labels.h"

#include <cmath>
#include <map>
#include <set>

#include "app/imported/token_lengths.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/names.h"

namespace dubito {
namespace {

constexpr double unlabelled_pixel = 255;

/// Of a row, without an axis of one channel.
Shape positions_in(const Arrays& arrays) {
  Shape shape = arrays.y_numbers ? without_first_axis(arrays.y_numbers->shape()) : Shape();
  if (shape.size() == 3 && (shape.back() == 1 || shape.front() == 1))
    shape.erase(shape.back() == 1 ? shape.end() - 1 : shape.begin());
  return shape;
}

}  // namespace

Encoding learn_position_target(const Arrays& arrays) {
  constexpr std::size_t most = 1'000;
  const Tensor& y = *arrays.y_numbers;
  Encoding encoding{.targets = {{"y"}}, .label_shape = positions_in(arrays)};
  if (encoding.label_shape.size() > 2 || y.size() == 0) {
    fail(
        "{}: y has shape {}, but a class for each pixel is [rows, height, width]. If it is "
        "one-hot, save its argmax.",
        arrays.source, to_string(y.shape()));
  }
  std::set<double> values;
  for (Index i = 0, size = y.size(); i < size; ++i) {
    if (!(y[i] >= 0) || !values.insert(y[i]).second) continue;
    if (y[i] == std::floor(y[i]) && values.size() <= most) continue;
    fail(
        "{}: y has shape {}, so it must hold a class for each position: at most {} whole numbers. "
        "It holds {}.",
        arrays.source, to_string(y.shape()), most, y[i]);
  }
  if (values.size() > 2 && encoding.label_shape.size() == 2) values.erase(unlabelled_pixel);
  if (values.size() < 2)
    fail("{}: y has fewer than two classes, so there is nothing to learn.", arrays.source);
  for (const double value : values) encoding.classes.push_back(fmt::format("{}", value));
  return encoding;
}

std::vector<double> position_targets(const Arrays& arrays, const Encoding& encoding,
                                     std::span<const Index> rows, const Examples& examples) {
  const Shape given = positions_in(arrays);
  const bool is_padded =
      given.size() == 1 && (padded_length(encoding.inputs) > 0 || encoding.steps > 0);
  if (given != encoding.label_shape && !is_padded) {
    fail("{}: y has rows of shape {}, but the model has a class for each of {}.", arrays.source,
         to_string(given), to_string(encoding.label_shape));
  }
  const Index width = element_count(given);
  const Index positions = element_count(encoding.label_shape);
  const std::vector<bool> is_real = real_positions(encoding, examples);
  const NameIndex classes(encoding.classes);
  std::map<double, double> numbers;
  std::vector<double> targets(rows.size() * positions, NAN);
  for (Index i = 0; i < std::ssize(targets); ++i) {
    if (i % positions >= width || !is_real[i]) continue;
    const double label = (*arrays.y_numbers)[rows[i / positions] * width + i % positions];
    if (!(label >= 0)) continue;
    const auto [entry, is_new] = numbers.try_emplace(label, NAN);
    if (const auto found = is_new ? classes.find(label) : std::nullopt) {
      entry->second = static_cast<double>(*found);
    } else if (is_new && label != unlabelled_pixel) {
      fail("{}: y[{}] has the class {}, which was not seen in training. The model knows {}.",
           arrays.source, rows[i / positions], label, quoted_list(encoding.classes));
    }
    targets[i] = entry->second;
  }
  return targets;
}

std::vector<bool> real_positions(const Encoding& encoding, const Examples& examples) {
  const Index positions = element_count(encoding.label_shape);
  std::vector<bool> is_real(examples.rows() * positions, true);
  if (!encoding.has_positions() || examples.rows() == 0) return is_real;
  if (padded_length(encoding.inputs) == positions) {
    const Tensor real = real_tokens_of(encoding, examples.inputs);
    for (Index i = 0; i < real.size(); ++i) is_real[i] = real[i] > 0;
  }
  for (Index i = 0; i < std::ssize(is_real) && !examples.lengths.empty(); ++i)
    is_real[i] = static_cast<double>(i % positions) < examples.lengths[i / positions];
  return is_real;
}

}  // namespace dubito
