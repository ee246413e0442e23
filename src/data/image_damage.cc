#include "data/image_damage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/system/threads.h"
#include "data/batches.h"

namespace dubito {
namespace {

/// Numbers between 0 and 1, one after another.
class UniformStream {
 public:
  explicit UniformStream(Key key) : key_(key) {}

  [[nodiscard]] Key key() const { return key_; }
  double next() { return key_.with(count_++).uniform(); }
  double between(double low, double high) { return std::lerp(low, high, next()); }
  double sign() { return next() < 0.5 ? -1 : 1; }
  Index below(Index end) { return static_cast<Index>(next() * static_cast<double>(end)); }

 private:
  Key key_;
  Index count_ = 0;
};

/// Replaces each value of one image by change(value, line, place, channel).
template <class Change>
Tensor each_value(const Tensor& image, const Change& change) {
  const Shape& shape = image.shape();
  std::vector<float> values = as_floats(image);
  float* value = values.data();
  for (Index line = 0; line < shape[1]; ++line) {
    for (Index place = 0; place < shape[2]; ++place) {
      for (Index channel = 0; channel < shape[3]; ++channel, ++value)
        *value = static_cast<float>(change(*value, line, place, channel));
    }
  }
  return {shape, std::move(values)};
}

Tensor tinted(const Tensor& image, PixelRange range, UniformStream& random) {
  const double strength = random.between(0, 0.6) * (range.white - range.black);
  const double common = strength * random.sign();
  const double apart = random.next();
  std::vector<double> offsets(image.shape()[3]);
  for (double& offset : offsets)
    offset = std::lerp(common, strength * random.between(-1, 1), apart);
  return each_value(image, [&](double value, Index /*line*/, Index /*place*/, Index channel) {
    return std::clamp(value + offsets[channel], range.black, range.white);
  });
}

Tensor covered(const Tensor& image, PixelRange range, UniformStream& random) {
  const Shape& shape = image.shape();
  const double share = random.between(0.2, 0.8);
  const auto height = static_cast<Index>(share * static_cast<double>(shape[1]));
  const auto width = static_cast<Index>(share * static_cast<double>(shape[2]));
  const Index top = random.below(shape[1] - height + 1);
  const Index left = random.below(shape[2] - width + 1);
  const double shade = std::lerp(range.black, range.white, std::max(random.between(-1, 1), 0.0));
  return each_value(image, [&](double value, Index line, Index place, Index /*channel*/) {
    return line >= top && line < top + height && place >= left && place < left + width ? shade
                                                                                       : value;
  });
}

Tensor shuffled_tiles(const Tensor& image, UniformStream& random) {
  const Shape& shape = image.shape();
  const Index cuts = 2 + random.below(3);
  const Index height = std::max<Index>(shape[1] / cuts, 1);
  const Index width = std::max<Index>(shape[2] / cuts, 1);
  const Index down = shape[1] / height;
  const Index across = shape[2] / width;
  std::vector<Index> tiles(down * across);
  std::iota(tiles.begin(), tiles.end(), 0);
  std::vector<Index> order(tiles.size());
  shuffle(tiles, random.key().with("tiles"), order);
  const std::vector<float> source = as_floats(image);
  return each_value(image, [&](float value, Index line, Index place, Index channel) {
    if (line >= down * height || place >= across * width) return value;
    const Index from = order[line / height * across + place / width];
    const Index pixel =
        (from / across * height + line % height) * shape[2] + from % across * width + place % width;
    return source[pixel * shape[3] + channel];
  });
}

/// Quarter turns are common, since they leave no empty corners to go by.
Tensor turned(const Tensor& image, PixelRange range, double least_degrees, UniformStream& random) {
  const double quarters = 90 * static_cast<double>(1 + random.below(3));
  const double share = std::pow(random.next(), 2);
  const double any = std::lerp(least_degrees, 180, share) * random.sign();
  return rotated_images(image, range,
                        random.next() < (least_degrees > 0 ? 0.7 : 0.3) ? quarters : any);
}

Tensor damaged_image(const Tensor& image, PixelRange range, UniformStream& random) {
  const auto side = static_cast<double>(std::min(image.shape()[1], image.shape()[2]));
  switch (random.below(12)) {
    case 0:
      return noisy_images(image, range, std::exp(random.between(-8, -3)), random.key(), 0);
    case 1:
    case 2:
      return noisy_images(image, range, std::exp(random.between(-3.5, 0)), random.key(), 0);
    case 3:
      return blurred_images(image, random.between(0.01, 0.12) * side);
    case 4:
      return faded_images(image, 1 - std::exp(random.between(-3.5, 0)));
    case 5:
      return tinted(image, range, random);
    case 6:
      return covered(image, range, random);
    case 7:
      return zoomed_images(image, range, std::exp(random.between(-0.9, 0.9)));
    case 8:
      return shuffled_tiles(image, random);
    default:
      return turned(image, range, 0, random);
  }
}

template <class Damage>
Tensor each_image(const Tensor& images, Key key, int threads, const Damage& damage) {
  std::vector<float> all(images.size());
  parallel_for(images.shape()[0], thread_count(threads), [&](Index row, int /*worker*/) {
    UniformStream random(key.with(row));
    const Tensor image = damage(images.rows(row, 1), random);
    std::ranges::copy(image.values<float>(), all.begin() + row * image.size());
  });
  return {images.shape(), std::move(all)};
}

}  // namespace

Tensor damaged_images(const Tensor& images, PixelRange range, Key key, int threads) {
  return each_image(images, key, threads, [&](const Tensor& image, UniformStream& random) {
    return damaged_image(image, range, random);
  });
}

Tensor rearranged_images(const Tensor& images, PixelRange range, Key key, int threads) {
  return each_image(images, key, threads, [&](const Tensor& image, UniformStream& random) {
    return random.next() < 0.15 ? shuffled_tiles(image, random) : turned(image, range, 40, random);
  });
}

}  // namespace dubito
