// What the convolution and its gradients share.
//
// They work on one *slice* of a tile at a time: one vector of its lanes. The slice is copied to a
// padded image, where it fills the cache densely and each line of a window is one run of vectors.
// Pixels of the result go four at a time, as a *quad*.
//
// Routes are stored as [slice][output][lane of the slice]. A route is 0 if ReLU cut the output off,
// and otherwise 1 + the place in its quad of the pixel that pooling chose.

#if defined(DUBITO_KERNELS_CONV_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_CONV_INL_H
#undef DUBITO_KERNELS_CONV_INL_H
#else
#define DUBITO_KERNELS_CONV_INL_H
#endif

#include "kernels/block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

inline constexpr int quad_size = 4;

/// The most rows of a block whose columns are a quad.
template <class T>
inline constexpr int quad_rows = large_blocks<T> ? 6 : 3;

/// The layout of a slice with its padding, [line][column][channel][lane], in elements.
template <class T>
struct PaddedImage {
  explicit PaddedImage(const Window& window)
      : pixel(window.channels * width<T>),
        // An odd number of vectors keeps the lines from competing for the same cache sets.
        line((((window.width + 2 * window.padding_across) * window.channels) | 1) * width<T>),
        size((window.height + 2 * window.padding_down) * line),
        origin(window.padding_down * line + window.padding_across * pixel) {}

  Index pixel;
  Index line;
  Index size;
  Index origin;  ///< Where the first pixel that is not padding lies.
};

/// Copies a slice into the image, leaving the padding as it is.
template <class T>
HWY_INLINE void copy_to_image(const Window& window, const T* slice, Index lanes, T* image) {
  const PaddedImage<T> layout(window);
  const Index run = window.width * layout.pixel;
  for (Index line = 0; line < window.height; ++line) {
    T* to = image + layout.origin + line * layout.line;
    for (Index i = 0; i < run; i += width<T>, slice += lanes) store(load(slice), to + i);
  }
}

template <class T>
HWY_INLINE void copy_from_image(const Window& window, const T* image, T* slice, Index lanes) {
  const PaddedImage<T> layout(window);
  const Index run = window.width * layout.pixel;
  for (Index line = 0; line < window.height; ++line) {
    const T* from = image + layout.origin + line * layout.line;
    for (Index i = 0; i < run; i += width<T>, slice += lanes) store(load(from + i), slice);
  }
}

template <class T>
using RouteTag = hn::RebindToUnsigned<Tag<T>>;
template <class T>
using Route = hn::Vec<RouteTag<T>>;

template <class T>
HWY_INLINE Route<T> route_to(unsigned pixel) {
  return hn::Set(RouteTag<T>(), pixel + 1);
}

template <class T>
HWY_INLINE void store_route(Route<T> route, Vector<T> value, bool has_relu, std::uint8_t* to) {
  if (has_relu) {
    route = hn::IfThenZeroElse(hn::RebindMask(RouteTag<T>(), hn::Le(value, zeros<T>())), route);
  }
  const hn::Rebind<std::uint8_t, Tag<T>> bytes;
  hn::StoreU(hn::TruncateTo(bytes, route), bytes, to);
}

template <class T>
struct Largest {
  Vector<T> value;
  Route<T> route;
};

/// The first of tied pixels wins.
template <class T>
HWY_INLINE Largest<T> largest_of(const Vectors<T, quad_size>& pixels) {
  const auto larger = [](const Largest<T>& a, const Largest<T>& b) HWY_ATTR -> Largest<T> {
    const auto second_wins = hn::RebindMask(RouteTag<T>(), hn::Gt(b.value, a.value));
    return {maximum(a.value, b.value), hn::IfThenElse(second_wins, b.route, a.route)};
  };
  return larger(larger({pixels[0], route_to<T>(0)}, {pixels[1], route_to<T>(1)}),
                larger({pixels[2], route_to<T>(2)}, {pixels[3], route_to<T>(3)}));
}

/// One slice of dy and of the routes.
template <class T>
struct Upstream {
  Upstream(const Convolution& shape, const T* tile, const std::uint8_t* all_routes, Index lane,
           Index tile_lanes)
      : dy(tile + lane),
        routes(shape.relu || shape.pool ? all_routes + lane * shape.out_size() : nullptr),
        lanes(tile_lanes),
        filters(shape.filters),
        pool(shape.pool) {}

  [[nodiscard]] HWY_INLINE Vector<T> gradient(Index output) const {
    return load(dy + output * lanes);
  }

  [[nodiscard]] HWY_INLINE Vector<T> route(Index output) const {
    return load_bytes<T>(routes + output * width<T>);
  }

  /// The gradient, or zero where ReLU cut the output off.
  [[nodiscard]] HWY_INLINE Vector<T> rectified(Index output) const {
    if (routes == nullptr) return gradient(output);
    return hn::IfThenZeroElse(hn::Eq(route(output), zeros<T>()), gradient(output));
  }

  const T* dy;
  const std::uint8_t* routes;  ///< Null without ReLU and pooling.
  Index lanes;
  Index filters;
  bool pool;
};

/// With pooling, a 2 x 2 block. Without, four pixels in reading order.
struct Quad {
  /// Where each pixel's window starts in the image. Missing pixels repeat the first.
  std::array<Index, quad_size> windows;
  Index pixels;  ///< Fewer than four only in the last quad, and never with pooling.
  Index output;  ///< The feature of y that holds the first filter of the first pixel.
};

/// Visits the quads of a convolution in order.
template <class T>
class Quads {
 public:
  explicit Quads(const Convolution& shape)
      : across_(shape.window.stride_across * PaddedImage<T>(shape.window).pixel),
        down_(shape.window.stride_down * PaddedImage<T>(shape.window).line),
        columns_(shape.out_width()),
        pixels_(shape.out_height() * columns_),
        filters_(shape.filters),
        pool_(shape.pool) {}

  [[nodiscard]] Index remaining() const {
    return pool_ ? pixels_ - pixel_ : divide_up(pixels_ - pixel_, quad_size);
  }

  HWY_INLINE Quad next() {
    Quad quad{.windows = {}, .pixels = quad_size, .output = pixel_ * filters_};
    if (pool_) {
      const Index corner = 2 * advance();
      quad.windows = {corner, corner + across_, corner + down_, corner + down_ + across_};
    } else {
      quad.pixels = std::min<Index>(quad_size, pixels_ - pixel_);
      for (int i = 0; i < quad_size; ++i) {
        quad.windows[i] = i < quad.pixels ? advance() : quad.windows[0];
      }
    }
    return quad;
  }

 private:
  /// Steps over one pixel of y, and returns where its window would start without pooling.
  HWY_INLINE Index advance() {
    const Index start = line_ * down_ + column_ * across_;
    ++pixel_;
    if (++column_ == columns_) {
      column_ = 0;
      ++line_;
    }
    return start;
  }

  Index across_;
  Index down_;
  Index columns_;
  Index pixels_;
  Index filters_;
  bool pool_;
  Index pixel_ = 0;
  Index line_ = 0;
  Index column_ = 0;
};

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
