#include "core/shape.h"

#include <fmt/ranges.h>

#include "core/fail.h"

namespace dubito {

Index element_count(std::span<const Index> shape) {
  // Leaves room to multiply by a tile's lanes and an element's bytes without overflow.
  constexpr Index limit = Index{1} << 40;
  Index count = 1;
  for (const Index length : shape) {
    if (length < 0) fail("the shape [{}] has a negative length.", fmt::join(shape, ", "));
    if (length > limit || (length > 0 && count > limit / length)) {
      fail("the shape [{}] is too large to hold.", fmt::join(shape, ", "));
    }
    count *= length;
  }
  return count;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Shape concatenated(Shape leading, std::span<const Index> shape) {
  for (const Index length : shape) leading.push_back(length);
  return leading;
}

Shape without_first_axis(const Shape& shape) { return {shape.begin() + 1, shape.end()}; }

Index byte_size(ElementType type) {
  if (type == ElementType::uint8) return 1;
  return type == ElementType::float32 ? 4 : 8;
}

}  // namespace dubito
