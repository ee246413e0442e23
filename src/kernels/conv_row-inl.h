// A convolution of one row's image, with the filters across the lanes.

#if defined(DUBITO_KERNELS_CONV_ROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_CONV_ROW_INL_H
#undef DUBITO_KERNELS_CONV_ROW_INL_H
#else
#define DUBITO_KERNELS_CONV_ROW_INL_H
#endif

#include "kernels/block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

/// The scratch holds the padded image [line][column][channel], and then the sums before ReLU and
/// pooling, [pixel][filter], with the filters filled up to whole vectors.
template <class T>
struct RowLayout {
  /// Pixels whose sums are in registers together.
  static constexpr int group = is_avx ? 8 : 4;

  explicit RowLayout(const Convolution& shape)
      : line((shape.window.width + 2 * shape.window.padding_across) * shape.window.channels),
        sums(round_up((shape.window.height + 2 * shape.window.padding_down) * line, width<T>)),
        pixel(round_up(shape.filters, width<T>)),
        pixels(shape.window.out_height() * shape.window.out_width()),
        size(sums + round_up(pixels, group) * pixel) {}

  Index line;   ///< Of the image.
  Index sums;   ///< Where they start.
  Index pixel;  ///< Of the sums.
  Index pixels;
  Index size;
};

template <class T>
using RowWindows = std::array<const T*, RowLayout<T>::group>;

/// So many vectors of filters from `first`, at each of a group of windows.
template <class T, int vectors>
HWY_NOINLINE void convolve_windows(const Convolution& shape, const RowLayout<T>& layout,
                                   const RowWindows<T>& starts, const T* weights, const T* bias,
                                   Index first, T* out) {
  constexpr int group = RowLayout<T>::group;
  const Part<T> last(std::min(width<T>, shape.filters - first - (vectors - 1) * width<T>));
  const auto read = [&](const T* filters, int j) HWY_ATTR {
    return j + 1 < vectors ? load(filters + j * width<T>) : last.read(filters + j * width<T>);
  };
  Block<T, group, vectors> sums;
  DUBITO_UNROLL
  for (int i = 0; i < group * vectors; ++i) {
    sums[i / vectors][i % vectors] = bias == nullptr ? zeros<T>() : read(bias + first, i % vectors);
  }
  const RowWindows<T> windows = starts;
  const Index run = shape.window.kernel_width * shape.window.channels;
  const Index filters = shape.filters;
  weights += first;
  for (Index line = 0; line < shape.window.kernel_height; ++line) {
    for (Index tap = line * layout.line, end = tap + run; tap < end; ++tap, weights += filters) {
      add_outer_product<T, group, vectors>(
          sums, [&](int pixel) HWY_ATTR { return splat(windows[pixel][tap]); },
          [&](int j) HWY_ATTR { return read(weights, j); });
    }
  }
  const Index stride = layout.pixel;
  DUBITO_UNROLL
  for (int i = 0; i < group * vectors; ++i) {
    store(sums[i / vectors][i % vectors],
          out + i / vectors * stride + first + i % vectors * width<T>);
  }
}

template <class T>
void pad_row(const Window& window, const RowLayout<T>& layout, const T* x, T* image) {
  std::fill_n(image, layout.sums, T{0});
  image += window.padding_down * layout.line + window.padding_across * window.channels;
  const Index run = window.width * window.channels;
  for (Index line = 0; line < window.height; ++line) {
    std::copy_n(x + line * run, run, image + line * layout.line);
  }
}

/// Pools and rectifies the sums into y.
template <class T>
void finish_row(const Convolution& shape, const RowLayout<T>& layout, const T* sums, T* y) {
  const Index side = shape.pool ? 2 : 1;
  const Index down = shape.window.out_width() * layout.pixel;
  const Index lines = shape.out_height();
  const Index columns = shape.out_width();
  for (Index line = 0; line < lines; ++line) {
    for (Index column = 0; column < columns; ++column, y += shape.filters) {
      const T* corner = sums + side * (line * down + column * layout.pixel);
      for_each_vector<T>(shape.filters, [&](Index i, auto extent) HWY_ATTR {
        const auto at = [&](Index offset) HWY_ATTR { return load(corner + offset + i); };
        const Vector<T> best = shape.pool ? maximum(maximum(at(0), at(layout.pixel)),
                                                    maximum(at(down), at(down + layout.pixel)))
                                          : at(0);
        extent.write(shape.relu ? relu(best) : best, y + i);
      });
    }
  }
}

template <class T>
void conv_of_row(const Convolution& shape, const T* x, const T* weights, const T* bias, T* y,
                 T* scratch) {
  constexpr int most_vectors = large_blocks<T> ? 3 : 1;
  const Window& window = shape.window;
  const RowLayout<T> layout(shape);
  pad_row(window, layout, x, scratch);
  const Index columns = window.out_width();
  const T* line = scratch;
  Index column = 0;
  for (Index pixel = 0; pixel < layout.pixels;) {
    T* out = scratch + layout.sums + pixel * layout.pixel;
    RowWindows<T> windows;
    for (const T*& start : windows) {
      start = line + column * window.stride_across * window.channels;
      // Spare pixels repeat the last.
      if (++pixel >= layout.pixels || ++column < columns) continue;
      column = 0;
      line += window.stride_down * layout.line;
    }
    for_each_block<most_vectors>(layout.pixel / width<T>, [&](Index first, auto size) HWY_ATTR {
      convolve_windows<T, decltype(size)::value>(shape, layout, windows, weights, bias,
                                                 first * width<T>, out);
    });
  }
  finish_row(shape, layout, scratch + layout.sums, y);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
