// Winograd's convolution within one row. Channels go across the lanes, and the blocks of a group
// are the lines of each point's product.

#if defined(DUBITO_KERNELS_WINOGRAD_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_WINOGRAD_LINES_INL_H
#undef DUBITO_KERNELS_WINOGRAD_LINES_INL_H
#else
#define DUBITO_KERNELS_WINOGRAD_LINES_INL_H
#endif

#include "kernels/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

template <class T>
class WinogradLines {
 public:
  explicit WinogradLines(const Convolution& shape)
      : shape_(shape),
        layer_{shape.window.channels, shape.filters},
        across_(divide_up(shape.out_width(), 2)),
        blocks_(divide_up(shape.out_height(), 2) * across_) {}

  /// The kernels are transformed in each call, which few blocks would not repay.
  [[nodiscard]] bool pays() const {
    return suits_winograd(shape_) && !shape_.pool &&
           std::min(layer_.inputs, layer_.outputs) >= 24 && blocks_ >= 2 * group;
  }

  [[nodiscard]] Index scratch() const {
    return points * (kernel_stride() + stride(layer_.inputs) + stride(layer_.outputs));
  }

  void forward(const T* x, const T* weights, const T* bias, T* y, T* scratch) const {
    T* in = scratch + points * kernel_stride();
    T* out = in + points * stride(layer_.inputs);
    spread_kernels(weights, scratch);
    for (Index first = 0; first < blocks_; first += group) {
      const Index count = std::min(group, blocks_ - first);
      for (Index k = 0; k < count; ++k) spread_patch(x, first + k, in + k * layer_.inputs);
      for (Index i = 0; i < points; ++i) {
        table<T>().dense_lines(layer_, count, in + i * stride(layer_.inputs),
                               scratch + i * kernel_stride(), nullptr, nullptr,
                               out + i * stride(layer_.outputs));
      }
      for (Index k = 0; k < count; ++k) collect_block(out + k * layer_.outputs, first + k, bias, y);
    }
  }

 private:
  static constexpr Index group = 48;

  /// One more cache line keeps the 16 points out of each other's sets.
  static Index apart(Index size) {
    return round_up(size, cache_line) + Index{cache_line / sizeof(T)};
  }
  static Index stride(Index channels) { return apart(group * channels); }
  [[nodiscard]] Index kernel_stride() const { return apart(layer_.inputs * layer_.outputs); }

  /// Transforms a square of `size` numbers each. An offset of -1 stands for zeros.
  template <int side>
  static HWY_INLINE void spread(const T* from,
                                const std::array<Index, std::size_t{side} * side>& offsets,
                                Index size, T* to, Index point_stride) {
    for_each_vector<T>(size, [&](Index i, auto extent) HWY_ATTR {
      Vectors<T, side * side> square;
      DUBITO_UNROLL
      for (int k = 0; k < side * side; ++k)
        square[k] = offsets[k] < 0 ? zeros<T>() : extent.read(from + offsets[k] + i);
      const Vectors<T, points> changed = to_points<T, side>(square);
      DUBITO_UNROLL
      for (int k = 0; k < points; ++k) extent.write(changed[k], to + k * point_stride + i);
    });
  }

  void spread_kernels(const T* weights, T* to) const {
    const Index size = layer_.inputs * layer_.outputs;
    const Images<const T, void> taps{weights, nullptr, 3, 3, size};
    spread<3>(weights, taps.template square<3>(0, 0), size, to, kernel_stride());
  }

  void spread_patch(const T* x, Index block, T* to) const {
    const Window& window = shape_.window;
    const Images<const T, void> image{x, nullptr, window.height, window.width, window.channels};
    spread<4>(x,
              image.template square<4>(block / across_ * 2 - window.padding_down,
                                       block % across_ * 2 - window.padding_across),
              window.channels, to, stride(window.channels));
  }

  void collect_block(const T* from, Index block, const T* bias, T* y) const {
    const Index filters = shape_.filters;
    const Images<T, void> image{y, nullptr, shape_.out_height(), shape_.out_width(), filters};
    const auto pixels = image.template square<2>(block / across_ * 2, block % across_ * 2);
    for_each_vector<T>(filters, [&](Index i, auto extent) HWY_ATTR {
      const Vectors<T, 4> sums = from_points<T, 2>(from + i, stride(filters), extent);
      const Vector<T> shift = bias == nullptr ? zeros<T>() : extent.read(bias + i);
      DUBITO_UNROLL
      for (int k = 0; k < 4; ++k) {
        const Vector<T> sum = hn::Add(sums[k], shift);
        if (pixels[k] >= 0) extent.write(shape_.relu ? relu(sum) : sum, y + pixels[k] + i);
      }
    });
  }

  Convolution shape_;
  Dense layer_;
  Index across_;
  Index blocks_;
};

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
