// The gradients of a convolution, through its ReLU and pooling.

#define HWY_TARGET_INCLUDE "kernels/conv_gradients.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/conv-inl.h"
#include "kernels/routed-inl.h"
#include "kernels/transpose-inl.h"
#include "kernels/winograd_lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

/// Writes one filter's gradient before ReLU and pooling at each pixel of the quad, `stride` apart,
/// and returns their sum. Missing pixels get zero.
template <class T>
HWY_INLINE Vector<T> spread(const Upstream<T> from, const Quad& quad, Index filter, T* to,
                            Index stride) {
  Index output = quad.output + filter;
  if (from.pool) {
    const Vector<T> gradient = from.gradient(output);
    const Vector<T> route = from.route(output);
    DUBITO_UNROLL
    for (int pixel = 0; pixel < quad_size; ++pixel) {
      store(hn::IfThenElseZero(hn::Eq(route, splat<T>(pixel + 1)), gradient), to + pixel * stride);
    }
    return hn::IfThenZeroElse(hn::Eq(route, zeros<T>()), gradient);
  }
  Vector<T> sum = zeros<T>();
  for (int pixel = 0; pixel < quad_size; ++pixel, output += from.filters) {
    const Vector<T> gradient = pixel < quad.pixels ? from.rectified(output) : zeros<T>();
    store(gradient, to + pixel * stride);
    sum = hn::Add(sum, gradient);
  }
  return sum;
}

/// Adds a quad's share to a run of taps of the image's gradient, from `gradients` [filter][pixel].
/// Scattering, unlike a convolution of dy, multiplies nothing by padding and suits any stride.
template <class T, int taps>
HWY_NOINLINE void scatter_quad(const Quad& quad, const T* gradients, const T* weights,
                               Index filters, T* image) {
  Block<T, taps, quad_size> sums;
  fill_rows<T, taps, quad_size>(sums, nullptr);
  for (const T* end = weights + filters; weights != end; ++weights) {
    add_outer_product<T, taps, quad_size>(
        sums, [&](int tap) HWY_ATTR { return splat(weights[tap * filters]); },
        [&](int pixel) HWY_ATTR { return load(gradients + pixel * width<T>); });
    gradients += quad_size * width<T>;
  }
  const Index pixels = quad.pixels;
  DUBITO_UNROLL
  for (int pixel = 0; pixel < quad_size; ++pixel) {
    if (pixel >= pixels) continue;
    T* run = image + quad.windows[pixel];
    DUBITO_UNROLL
    for (int tap = 0; tap < taps; ++tap) {
      store(hn::Add(load(run + tap * width<T>), sums[tap][pixel]), run + tap * width<T>);
    }
  }
}

template <class T>
void conv_input_gradient(const Convolution& shape, const T* dy, const std::uint8_t* routes,
                         const T* weights, T* dx, T* scratch, Index lanes) {
  if (suits_winograd(shape))
    return Winograd<T>(shape, lanes).input_gradient(dy, routes, weights, dx, scratch);
  const Window& window = shape.window;
  const PaddedImage<T> layout(window);
  const Index run = window.kernel_width * window.channels;
  const Index filters = shape.filters;
  T* gradients = scratch + layout.size;
  for (Index lane = 0; lane < lanes; lane += width<T>) {
    const Upstream<T> upstream(shape, dy, routes, lane, lanes);
    std::fill_n(scratch, layout.size, T{0});
    for (Quads<T> quads(shape); quads.remaining() > 0;) {
      const Quad quad = quads.next();
      for (Index filter = 0; filter < filters; ++filter) {
        spread(upstream, quad, filter, gradients + filter * quad_size * width<T>, width<T>);
      }
      for (Index line = 0; line < window.kernel_height; ++line) {
        for_each_block<quad_rows<T>>(run, [&](Index tap, auto size) HWY_ATTR {
          scatter_quad<T, decltype(size)::value>(quad, gradients,
                                                 weights + (line * run + tap) * filters, filters,
                                                 scratch + line * layout.line + tap * width<T>);
        });
      }
    }
    copy_from_image(window, scratch, dx + lane, lanes);
  }
}

/// The parameter gradient sums a strip of so many quads in registers, for so many filters at once.
template <class T>
inline constexpr Index strip_quads = is_avx512 ? 18 : 25;
template <class T>
inline constexpr int strip_filters = large_blocks<T> ? 4 : 2;

/// Pixels whose gradients and windows fit in the first-level cache together.
template <class T>
struct Strip {
  std::array<Quad, strip_quads<T>> quads;
  Index quad_count;
  std::array<Index, strip_quads<T> * quad_size> windows;
  Index pixels;
};

template <class T>
HWY_INLINE void take_strip(Quads<T>& quads, Strip<T>& strip) {
  strip.quad_count = next_block(quads.remaining(), strip_quads<T>);
  strip.pixels = 0;
  for (Index i = 0; i < strip.quad_count; ++i) {
    const Quad& quad = strip.quads[i] = quads.next();
    std::copy_n(quad.windows.begin(), quad_size, strip.windows.begin() + strip.pixels);
    strip.pixels += quad.pixels;
  }
}

/// total[tap][filter] += the sum over the strip and the lanes of the image at that tap of the
/// pixel's window, times `gradients` [pixel][filter].
template <class T, int taps, int filters>
HWY_NOINLINE void correlate_strip(const Strip<T>& strip, const T* image, const T* gradients,
                                  T* total, Index total_stride) {
  Block<T, taps, filters> sums;
  fill_rows<T, taps, filters>(sums, nullptr);
  for (Index pixel = 0; pixel < strip.pixels; ++pixel, gradients += filters * width<T>) {
    const T* run = image + strip.windows[pixel];
    add_outer_product<T, taps, filters>(
        sums, [&](int tap) HWY_ATTR { return load(run + tap * width<T>); },
        [&](int filter) HWY_ATTR { return load(gradients + filter * width<T>); });
  }
  std::array<T, round_up(Index{taps} * filters, width<T>)> dots;
  store_lane_sums<T, taps * filters>([&](int i) HWY_ATTR { return sums[i / filters][i % filters]; },
                                     dots.data());
  DUBITO_UNROLL
  for (int tap = 0; tap < taps; ++tap, total += total_stride) {
    DUBITO_UNROLL
    for (int filter = 0; filter < filters; ++filter) total[filter] += dots[tap * filters + filter];
  }
}

/// Adds a strip's share for a block of filters. `total` points at the first of them.
template <class T, int filters>
HWY_INLINE void correlate_filters(const Convolution& shape, const Strip<T>& strip, T* scratch,
                                  T* total) {
  constexpr int most_taps = is_avx ? 6 : 3;
  const Window& window = shape.window;
  const PaddedImage<T> layout(window);
  const Index run = window.kernel_width * window.channels;
  for (Index line = 0; line < window.kernel_height; ++line) {
    for_each_block<most_taps>(run, [&](Index tap, auto size) HWY_ATTR {
      correlate_strip<T, decltype(size)::value, filters>(
          strip, scratch + line * layout.line + tap * width<T>, scratch + layout.size,
          total + (line * run + tap) * shape.filters, shape.filters);
    });
  }
}

/// Fills `gradients` [pixel][count] for `count` filters, and adds to their bias's gradient.
template <class T>
HWY_NOINLINE void spread_strip(const Upstream<T> upstream, const Strip<T>& strip, Index first,
                               Index count, T* gradients, T* bias_total) {
  const Index stride = count * width<T>;
  for (Index filter = 0; filter < count; ++filter) {
    T* to = gradients + filter * width<T>;
    Vector<T> sum = zeros<T>();
    for (Index i = 0; i < strip.quad_count; ++i, to += quad_size * stride) {
      sum = hn::Add(sum, spread(upstream, strip.quads[i], first + filter, to, stride));
    }
    bias_total[first + filter] += lane_sum<T>(sum);
  }
}

template <class T>
void conv_parameter_gradient(const Convolution& shape, const T* x, const T* dy,
                             const std::uint8_t* routes, T* total, T* scratch, Index lanes) {
  if (suits_winograd(shape))
    return Winograd<T>(shape, lanes).parameter_gradient(x, dy, routes, total, scratch);
  if (follows_routes<T>(shape)) {
    return routed_parameter_gradient(shape, x, dy, routes, total, scratch, lanes);
  }
  const PaddedImage<T> layout(shape.window);
  if (layout.origin > 0) std::fill_n(scratch, layout.size, T{0});
  T* bias_total = total + shape.window.taps() * shape.filters;
  Strip<T> strip;
  for (Index lane = 0; lane < lanes; lane += width<T>) {
    copy_to_image(shape.window, x + lane, lanes, scratch);
    const Upstream<T> upstream(shape, dy, routes, lane, lanes);
    for (Quads<T> quads(shape); quads.remaining() > 0;) {
      take_strip(quads, strip);
      for_each_block<strip_filters<T>>(shape.filters, [&](Index filter, auto size) HWY_ATTR {
        spread_strip(upstream, strip, filter, size, scratch + layout.size, bias_total);
        correlate_filters<T, decltype(size)::value>(shape, strip, scratch, total + filter);
      });
    }
  }
}

/// The image, which is all that the forward pass needs, then dy for a strip or for a whole quad.
template <class T>
Index conv_scratch(const Convolution& shape, Index lanes) {
  if (const Window& window = shape.window; lanes == 1) {
    if (const WinogradLines<T> winograd(shape); winograd.pays()) return winograd.scratch();
    return window.padded_size() +
           (shape.pool ? window.out_height() * window.out_width() * shape.filters : 0);
  }
  if (suits_winograd(shape)) return Winograd<T>(shape, lanes).scratch();
  const Index quads = std::max(shape.filters, strip_quads<T> * strip_filters<T>);
  const Index size = PaddedImage<T>(shape.window).size + quads * quad_size * width<T>;
  return follows_routes<T>(shape) ? std::max(size, routed_scratch<T>(shape)) : size;
}

template <class T>
void install(Table<T>& table) {
  table.conv_input_gradient = conv_input_gradient<T>;
  table.conv_parameter_gradient = conv_parameter_gradient<T>;
  table.conv_scratch = conv_scratch<T>;
}

}  // namespace

void install_conv_gradients(Tables& tables) {
  install(tables.float32);
  install(tables.float64);
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
