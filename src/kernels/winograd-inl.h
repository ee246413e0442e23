// 3 x 3 convolutions of many channels by Winograd's F(2 x 2, 3 x 3) (Lavin and Gray 2016):
//   Y = A' [(G g G') * (B' d B)] A,
// for a kernel g, a 4 x 4 patch d of the image and the 2 x 2 block Y of the result. That is 16
// products where the direct sum has 36. Over the channels, each of the 16 *points* is a dense
// layer.

#if defined(DUBITO_KERNELS_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_WINOGRAD_INL_H
#undef DUBITO_KERNELS_WINOGRAD_INL_H
#else
#define DUBITO_KERNELS_WINOGRAD_INL_H
#endif

#include "kernels/conv-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

inline constexpr int points = 16;

/// With fewer channels, the transforms cost what the products save.
inline bool suits_winograd(const Convolution& shape) {
  const Window& window = shape.window;
  return window.kernel_height == 3 && window.kernel_width == 3 && window.stride_down == 1 &&
         window.stride_across == 1 && std::min(window.channels, shape.filters) >= 16 &&
         std::min(window.out_height(), window.out_width()) >= 3;
}

/// Applies `rule` to each line of a square, and then to each column of the result.
template <class T, int from, int to, class Rule>
HWY_INLINE Vectors<T, to * to> both_ways(const Vectors<T, from * from>& square, const Rule& rule) {
  std::array<Vectors<T, from>, to> columns;
  DUBITO_UNROLL
  for (int i = 0; i < from; ++i) {
    Vectors<T, from> line;
    DUBITO_UNROLL
    for (int j = 0; j < from; ++j) line[j] = square[i * from + j];
    const Vectors<T, to> changed = rule(line);
    DUBITO_UNROLL
    for (int j = 0; j < to; ++j) columns[j][i] = changed[j];
  }
  Vectors<T, to * to> result;
  DUBITO_UNROLL
  for (int j = 0; j < to; ++j) {
    const Vectors<T, to> changed = rule(columns[j]);
    DUBITO_UNROLL
    for (int i = 0; i < to; ++i) result[i * to + j] = changed[i];
  }
  return result;
}

/// B' d B of a patch (4 x 4), G g G' of a kernel (3 x 3), or A Y A' of a block's cotangent (2 x 2).
template <class T, int side>
HWY_INLINE Vectors<T, points> to_points(const Vectors<T, side * side>& square) {
  return both_ways<T, side, 4>(square, [](const Vectors<T, side>& v) HWY_ATTR -> Vectors<T, 4> {
    if constexpr (side == 4) {
      return {hn::Sub(v[0], v[2]), hn::Add(v[1], v[2]), hn::Sub(v[2], v[1]), hn::Sub(v[1], v[3])};
    } else if constexpr (side == 3) {
      const Vector<T> ends = hn::Add(v[0], v[2]);
      const Vector<T> half = splat<T>(0.5);
      return {v[0], hn::Mul(half, hn::Add(ends, v[1])), hn::Mul(half, hn::Sub(ends, v[1])), v[2]};
    } else {
      return {v[0], hn::Add(v[0], v[1]), hn::Sub(v[0], v[1]), hn::Neg(v[1])};
    }
  });
}

/// A' M A, which is a block (2 x 2), or G' M G, a kernel's gradient (3 x 3). The points of M lie
/// `stride` apart.
template <class T, int side, class Extent>
HWY_INLINE Vectors<T, side * side> from_points(const T* first, Index stride, Extent extent) {
  Vectors<T, points> square;
  DUBITO_UNROLL
  for (int i = 0; i < points; ++i) square[i] = extent.read(first + i * stride);
  return both_ways<T, 4, side>(square, [](const Vectors<T, 4>& v) HWY_ATTR -> Vectors<T, side> {
    const Vector<T> sum = hn::Add(v[1], v[2]);
    const Vector<T> difference = hn::Sub(v[1], v[2]);
    if constexpr (side == 2) {
      return {hn::Add(v[0], sum), hn::Sub(difference, v[3])};
    } else {
      const Vector<T> half = splat<T>(0.5);
      return {hn::MulAdd(half, sum, v[0]), hn::Mul(half, difference), hn::MulAdd(half, sum, v[3])};
    }
  });
}

/// A tile of images, and how its ReLU and pooling are recorded.
template <class Element, class Byte>
struct Images {
  Element* data;
  Byte* routes;  ///< Null for none.
  Index height;  ///< Before any pooling, as is the width.
  Index width;
  Index channels;
  bool pooled = false;  ///< Each block is stored as one pixel.

  /// The first feature of each pixel of a square, or -1 outside the image.
  template <int side>
  [[nodiscard]] std::array<Index, std::size_t{side} * side> square(Index top, Index left) const {
    const int halving = pooled ? 1 : 0;
    std::array<Index, std::size_t{side} * side> features;
    for (Index i = 0; i < side * side; ++i) {
      const Index line = top + i / side;
      const Index column = left + i % side;
      const bool inside = line >= 0 && line < height && column >= 0 && column < width;
      features[i] =
          inside ? ((line >> halving) * (width >> halving) + (column >> halving)) * channels : -1;
    }
    return features;
  }

  /// The route of a value that comes from this pixel.
  [[nodiscard]] Index route(Index line, Index column) const {
    return pooled ? 1 + 2 * (line & 1) + (column & 1) : 1;
  }

  [[nodiscard]] Index size() const { return height * width * channels / (pooled ? quad_size : 1); }
};

template <class T>
using Source = Images<const T, const std::uint8_t>;
template <class T>
using Sink = Images<T, std::uint8_t>;

/// The three passes. A *group* is a few blocks side by side in the lanes of the dense layers.
template <class T>
class Winograd {
 public:
  Winograd(const Convolution& shape, Index lanes)
      : shape_(shape),
        layer_{.inputs = shape.window.channels, .outputs = shape.filters},
        lanes_(lanes),
        group_(std::max<Index>(1, 64 / lanes)),
        kernel_stride_(apart((layer_.inputs + 1) * layer_.outputs)),
        point_stride_(apart(std::max(layer_.inputs, layer_.outputs) * group_ * lanes)) {}

  /// The kernels' points, a group's on each side of the dense layers, and their own scratch.
  [[nodiscard]] Index scratch() const {
    return points * (kernel_stride_ + 2 * point_stride_) +
           table<T>().dense_scratch(layer_, group_ * lanes_);
  }

  void forward(const T* x, const T* weights, const T* bias, T* y, std::uint8_t* routes,
               T* scratch) const {
    spread_kernels(weights, /*flipped=*/false, scratch);
    const auto to = result<Sink<T>>(y, routes);
    for_each_group(to, scratch, [&](const Group& group, T* in, T* out) HWY_ATTR {
      spread<4>(image<Source<T>>(x), shape_.window.padding_down, shape_.window.padding_across,
                group, in);
      for (Index i = 0; i < points; ++i) {
        table<T>().dense(layer_, in + i * point_stride_, scratch + i * kernel_stride_, nullptr,
                         nullptr, out + i * point_stride_, group.lanes);
      }
      collect(out, group, bias, shape_.relu, to);
    });
  }

  /// dx is the convolution of dy with the kernels turned by half a circle.
  void input_gradient(const T* dy, const std::uint8_t* routes, const T* weights, T* dx,
                      T* scratch) const {
    spread_kernels(weights, /*flipped=*/true, scratch);
    const auto to = image<Sink<T>>(dx);
    for_each_group(to, scratch, [&](const Group& group, T* in, T* out) HWY_ATTR {
      spread<4>(result<Source<T>>(dy, routes), 2 - shape_.window.padding_down,
                2 - shape_.window.padding_across, group, in);
      for (Index i = 0; i < points; ++i) {
        table<T>().dense_input_gradient(layer_, in + i * point_stride_,
                                        scratch + i * kernel_stride_, nullptr,
                                        out + i * point_stride_, group.lanes);
      }
      collect(out, group, nullptr, /*has_relu=*/false, to);
    });
  }

  void parameter_gradient(const T* x, const T* dy, const std::uint8_t* routes, T* total,
                          T* scratch) const {
    const auto upstream = result<Source<T>>(dy, routes);
    Dense layer = layer_;
    for_each_group(upstream, scratch, [&](const Group& group, T* in, T* out) HWY_ATTR {
      spread<4>(image<Source<T>>(x), shape_.window.padding_down, shape_.window.padding_across,
                group, in);
      spread<2>(upstream, 0, 0, group, out);
      layer.starts_sum = group.first == 0;
      for (Index i = 0; i < points; ++i) {
        table<T>().dense_parameter_gradient(layer, in + i * point_stride_, out + i * point_stride_,
                                            scratch + i * kernel_stride_,
                                            out + points * point_stride_, group.lanes);
      }
    });
    collect_kernels(scratch, total);
  }

 private:
  struct Group {
    Index first;  ///< Of the blocks, in reading order.
    Index count;
    Index across;  ///< Blocks in a line.
    Index lanes;

    [[nodiscard]] Index top(Index block) const { return 2 * ((first + block) / across); }
    [[nodiscard]] Index left(Index block) const { return 2 * ((first + block) % across); }
  };

  /// An odd number of cache lines keeps the points from competing for the same sets.
  static Index apart(Index size) {
    constexpr Index line = cache_line / sizeof(T);
    return (divide_up(size, line) | 1) * line;
  }

  template <class Tile>
  Tile image(decltype(Tile::data) data) const {
    return {data, nullptr, shape_.window.height, shape_.window.width, layer_.inputs};
  }

  template <class Tile>
  Tile result(decltype(Tile::data) data, decltype(Tile::routes) routes) const {
    const Index side = shape_.pool ? 2 : 1;
    return {.data = data,
            .routes = shape_.relu || shape_.pool ? routes : nullptr,
            .height = side * shape_.out_height(),
            .width = side * shape_.out_width(),
            .channels = layer_.outputs,
            .pooled = shape_.pool};
  }

  /// Calls body(group, room for its points, and for as many more), to cover `images` with blocks.
  template <class Tile, class Body>
  void for_each_group(const Tile& images, T* scratch, const Body& body) const {
    const Index across = divide_up(images.width, 2);
    const Index blocks = divide_up(images.height, 2) * across;
    T* in = scratch + points * kernel_stride_;
    for (Index first = 0; first < blocks; first += group_) {
      const Index count = std::min(group_, blocks - first);
      body(Group{first, count, across, count * lanes_}, in, in + points * point_stride_);
    }
  }

  void spread_kernels(const T* weights, bool flipped, T* kernels) const {
    const Index size = layer_.inputs * layer_.outputs;
    for_each_vector<T>(size, [&](Index at, auto extent) HWY_ATTR {
      Vectors<T, 9> kernel;
      DUBITO_UNROLL
      for (int i = 0; i < 9; ++i)
        kernel[i] = extent.read(weights + (flipped ? 8 - i : i) * size + at);
      const Vectors<T, points> changed = to_points<T, 3>(kernel);
      DUBITO_UNROLL
      for (int i = 0; i < points; ++i) extent.write(changed[i], kernels + i * kernel_stride_ + at);
    });
  }

  void collect_kernels(const T* kernels, T* total) const {
    const Index size = layer_.inputs * layer_.outputs;
    for_each_vector<T>(size, [&](Index at, auto extent) HWY_ATTR {
      const Vectors<T, 9> kernel = from_points<T, 3>(kernels + at, kernel_stride_, extent);
      DUBITO_UNROLL
      for (int i = 0; i < 9; ++i) {
        extent.write(hn::Add(extent.read(total + i * size + at), kernel[i]), total + i * size + at);
      }
    });
    // Point (1, 1) of A Y A' is the block's sum, so its bias is the convolution's.
    const T* bias = kernels + 5 * kernel_stride_ + size;
    for (Index i = 0; i < layer_.outputs; ++i) total[9 * size + i] += bias[i];
  }

  /// Fills `out` [point][channel][block][lane] from squares that start so far above each block and
  /// to its left.
  template <int side>
  HWY_NOINLINE void spread(const Source<T> from, Index above, Index before, const Group group,
                           T* out) const {
    const Index lanes = lanes_;
    const Index stride = point_stride_;
    for (Index block = 0; block < group.count; ++block) {
      const Index top = group.top(block) - above;
      const Index left = group.left(block) - before;
      const auto pixels = from.template square<side>(top, left);
      Vectors<T, quad_size> wanted;
      for (int i = 0; i < quad_size; ++i)
        wanted[i] = splat(static_cast<T>(from.route(top + i / 2, left + i % 2)));
      for (Index channel = 0; channel < from.channels; ++channel) {
        for (Index lane = 0; lane < lanes; lane += width<T>) {
          Vectors<T, side * side> square;
          DUBITO_UNROLL
          for (int i = 0; i < side * side; ++i) {
            const Vector<T> route = wanted[i / side % 2 * 2 + i % 2];
            square[i] =
                pixels[i] < 0 ? zeros<T>() : read(from, pixels[i] + channel, route, lane, lanes);
          }
          const Vectors<T, points> changed = to_points<T, side>(square);
          T* to = out + channel * group.lanes + block * lanes + lane;
          DUBITO_UNROLL
          for (int i = 0; i < points; ++i, to += stride) store(changed[i], to);
        }
      }
    }
  }

  static HWY_INLINE Vector<T> read(const Source<T>& from, Index feature, Vector<T> wanted,
                                   Index lane, Index lanes) {
    const Vector<T> value = load(from.data + feature * lanes + lane);
    if (from.routes == nullptr) return value;
    const Vector<T> route = load_bytes<T>(from.routes + lane * from.size() + feature * width<T>);
    return hn::IfThenElseZero(hn::Eq(route, wanted), value);
  }

  HWY_NOINLINE void collect(const T* in, const Group group, const T* bias, bool has_relu,
                            const Sink<T> to) const {
    const Index lanes = lanes_;
    const Index stride = point_stride_;
    for (Index block = 0; block < group.count; ++block) {
      const auto pixels = to.template square<2>(group.top(block), group.left(block));
      for (Index channel = 0; channel < to.channels; ++channel) {
        const Vector<T> shift = bias == nullptr ? zeros<T>() : splat(bias[channel]);
        for (Index lane = 0; lane < lanes; lane += width<T>) {
          const Vectors<T, quad_size> sums = from_points<T, 2>(
              in + channel * group.lanes + block * lanes + lane, stride, Whole<T>());
          if (to.pooled) {
            const auto [best, route] = largest_of<T>(sums);
            write(hn::Add(best, shift), route, has_relu, to, pixels[0] + channel, lane, lanes);
            continue;
          }
          DUBITO_UNROLL
          for (int i = 0; i < quad_size; ++i) {
            if (pixels[i] < 0) continue;
            write(hn::Add(sums[i], shift), route_to<T>(0), has_relu, to, pixels[i] + channel, lane,
                  lanes);
          }
        }
      }
    }
  }

  static HWY_INLINE void write(Vector<T> value, Route<T> route, bool has_relu, const Sink<T>& to,
                               Index feature, Index lane, Index lanes) {
    store(has_relu ? relu(value) : value, to.data + feature * lanes + lane);
    if (to.routes == nullptr) return;
    store_route<T>(route, value, has_relu, to.routes + lane * to.size() + feature * width<T>);
  }

  Convolution shape_;
  Dense layer_;
  Index lanes_;
  Index group_;  ///< The most blocks in one.
  Index kernel_stride_;
  Index point_stride_;
};

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
