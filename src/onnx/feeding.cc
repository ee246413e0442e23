#include "onnx/feeding.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"

namespace dubito::onnx {
namespace {

bool fits(const Shape& shape, const OpenShape& declared) {
  return std::ranges::equal(shape, declared, [](Index length, const std::optional<Index>& wanted) {
    return length == wanted.value_or(length);
  });
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether one is the other flattened, or they differ only in axes of length 1.
bool can_reshape(const Shape& from, const Shape& to) {
  return element_count(from) == element_count(to) &&
         (from.size() == 1 || without_ones(to).size() <= 1 ||
          without_ones(from) == without_ones(to));
}

}  // namespace

bool has_channels_first(const Shape& image) {
  constexpr Index most_colours = 4;
  return image[0] <= most_colours && image[2] > most_colours;
}

Activation fed(const Value& x, const OpenShape& declared) {
  const Shape& shape = x.shape();
  std::vector<Activation> readings{Activation(x)};
  if (shape.size() == 3) {
    readings.insert(has_channels_first(shape) ? readings.end() : readings.begin(),
                    Activation(x, Order{1, 2, 0}));
  }
  for (const Activation& reading : readings) {
    if (fits(reading.shape(), declared)) return reading;
  }
  Shape wanted;
  std::vector<std::string> lengths;
  for (const std::optional<Index>& length : declared) {
    if (length) wanted.push_back(*length);
    lengths.push_back(length ? std::to_string(*length) : "any");
  }
  for (const Activation& reading : readings) {
    if (wanted.size() == declared.size() && can_reshape(reading.shape(), wanted)) {
      return reading.reshaped(wanted);
    }
  }
  // A signal [channels, length] comes as an image of one channel.
  if (shape.size() == 3 && shape[2] == 1 && fits({shape[0], shape[1]}, declared)) {
    return Activation(x).reshaped({shape[0], shape[1]});
  }
  fail("it takes rows of shape [{}], but those of the data have shape {}.",
       fmt::join(lengths, ", "), to_string(shape));
}

Activation fed(const Value& x, const Feed& feed, const DeclaredInput& input) {
  const OpenShape declared(input.shape.begin() + 1, input.shape.end());
  for (std::size_t k = 0; k < feed.inputs.size(); ++k) {
    if (feed.inputs[k].name != input.name) continue;
    Value part = unpacked(x, feed.inputs, k);
    if (feed.inputs[k].is_padded && feed.length) part = slice(part, 0, *feed.length, 0);
    if (fits(part.shape(), declared)) return Activation(part);
    try {
      return fed(part, declared);
    } catch (const InputError& error) {
      fail("for its input {}, {}", in_quotes(input.name), error.what());
    }
  }
  fail("it has the input {}, which is not given.", in_quotes(input.name));
}

}  // namespace dubito::onnx
