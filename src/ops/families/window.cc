#include "ops/families/window.h"

#include "core/fail.h"
#include "core/shape.h"

namespace dubito {

kernels::Window checked_window(std::string_view who, const Type& image, std::array<Index, 2> kernel,
                               std::span<const Index> sliding) {
  constexpr Index limit = 1 << 16;
  if (!image.per_row || image.shape.size() != 3) {
    fail("{}: its input is a {} value of shape {}, not a per-row [height, width, channels].", who,
         image.per_row ? "per-row" : "global", to_string(image.shape));
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Index stride = sliding[axis];
    const Index padding = sliding[2 + axis];
    if (stride < 1 || stride > limit) {
      fail("{}: the stride is {}, but must be from 1 to {}.", who, stride, limit);
    }
    if (padding < 0 || padding > limit) {
      fail("{}: the padding is {}, but must be from 0 to {}.", who, padding, limit);
    }
    if (kernel[axis] < 1 || kernel[axis] > image.shape[axis] + 2 * padding) {
      fail("{}: a {} x {} window does not fit a {} x {} image with padding {}.", who, kernel[0],
           kernel[1], image.shape[0], image.shape[1], padding);
    }
  }
  return {.height = image.shape[0],
          .width = image.shape[1],
          .channels = image.shape[2],
          .kernel_height = kernel[0],
          .kernel_width = kernel[1],
          .stride_down = sliding[0],
          .stride_across = sliding[1],
          .padding_down = sliding[2],
          .padding_across = sliding[3]};
}

}  // namespace dubito
