// Max and average pooling over any window.

#define HWY_TARGET_INCLUDE "kernels/pool.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

/// The part of one window that lies inside the image, in elements of a tile.
struct Patch {
  Index first;
  Index lines;
  Index columns;
  Index line_stride;
  Index column_stride;

  /// Calls body(position) for each pixel, in reading order.
  template <class Body>
  HWY_INLINE void for_each_pixel(const Body& body) const {
    for (Index line = 0; line < lines; ++line) {
      for (Index column = 0; column < columns; ++column) {
        body(first + line * line_stride + column * column_stride);
      }
    }
  }
};

/// Calls body(patch, position in y, extent) for each vector of the result.
template <class T, class Body>
HWY_INLINE void for_each_patch(const Window& window, Index lanes, const Body& body) {
  const Index pixel = window.channels * lanes;
  const Index out_height = window.out_height();
  const Index out_width = window.out_width();
  Index output = 0;
  for (Index line = 0; line < out_height; ++line) {
    const Index above = line * window.stride_down - window.padding_down;
    const Index top = std::max<Index>(above, 0);
    for (Index column = 0; column < out_width; ++column) {
      const Index before = column * window.stride_across - window.padding_across;
      const Index left = std::max<Index>(before, 0);
      const Index corner = (top * window.width + left) * pixel;
      Patch patch{.first = corner,
                  .lines = std::min(above + window.kernel_height, window.height) - top,
                  .columns = std::min(before + window.kernel_width, window.width) - left,
                  .line_stride = window.width * pixel,
                  .column_stride = pixel};
      for_each_vector<T>(pixel, [&](Index i, auto extent) HWY_ATTR {
        patch.first = corner + i;
        body(patch, output + i, extent);
      });
      output += pixel;
    }
  }
}

template <class T, class Extent>
HWY_INLINE Vector<T> patch_maximum(const Patch& patch, const T* x, Extent extent) {
  Vector<T> best = splat(-std::numeric_limits<T>::infinity());
  patch.for_each_pixel([&](Index at) HWY_ATTR { best = maximum(extent.read(x + at), best); });
  return best;
}

template <class T>
HWY_INLINE Vector<T> per_pixel(const Patch& patch, Vector<T> value) {
  return hn::Div(value, splat(static_cast<T>(patch.lines * patch.columns)));
}

template <class T>
void pool(Pooling pooling, const Window& window, const T* x, T* y, Index lanes) {
  for_each_patch<T>(window, lanes, [&](const Patch& patch, Index output, auto extent) HWY_ATTR {
    if (pooling == Pooling::max) {
      extent.write(patch_maximum(patch, x, extent), y + output);
      return;
    }
    Vector<T> sum = zeros<T>();
    patch.for_each_pixel([&](Index at) HWY_ATTR { sum = hn::Add(sum, extent.read(x + at)); });
    extent.write(per_pixel<T>(patch, sum), y + output);
  });
}

template <class T>
void pool_gradient(Pooling pooling, const Window& window, const T* x, const T* dy, T* dx,
                   Index lanes) {
  std::fill_n(dx, window.height * window.width * window.channels * lanes, T{0});
  for_each_patch<T>(window, lanes, [&](const Patch& patch, Index output, auto extent) HWY_ATTR {
    Vector<T> gradient = load(dy + output);
    if (pooling == Pooling::average) {
      gradient = per_pixel<T>(patch, gradient);
      patch.for_each_pixel([&](Index at)
                               HWY_ATTR { store(hn::Add(load(dx + at), gradient), dx + at); });
      return;
    }
    // The first pixel that gave the maximum takes the gradient, and leaves none for the others.
    const Vector<T> best = patch_maximum(patch, x, extent);
    patch.for_each_pixel([&](Index at) HWY_ATTR {
      const Vector<T> value = load(x + at);
      const auto chosen = hn::Or(hn::Eq(value, best), hn::IsNaN(value));
      store(hn::Add(load(dx + at), hn::IfThenElseZero(chosen, gradient)), dx + at);
      gradient = hn::IfThenZeroElse(chosen, gradient);
    });
  });
}

template <class T>
void install(Table<T>& table) {
  table.pool = pool<T>;
  table.pool_gradient = pool_gradient<T>;
}

}  // namespace

void install_pool(Tables& tables) {
  install(tables.float32);
  install(tables.float64);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
