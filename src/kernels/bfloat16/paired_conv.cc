// Convolutions with factors of bfloat16. Each of the three products pairs what it sums over: taps,
// filters or rows.

#define HWY_TARGET_INCLUDE "kernels/bfloat16/paired_conv.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/bfloat16/pairs-inl.h"
#include "kernels/blocks/conv-inl.h"
#include "kernels/blocks/conv_gradients-inl.h"
#include "kernels/routed-inl.h"
#include "kernels/winograd-inl.h"

#if HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

/// Fewer filters leave too few sums to keep the multipliers busy. On a wide layer with no pooling,
/// Winograd's transform is as fast in float32.
bool pays(const Convolution& shape, Index lanes) {
  const Window& window = shape.window;
  const bool is_wide = std::min(window.channels, shape.filters) >= 24;
  return lanes > 1 && shape.filters >= 4 && window.kernel_width * window.channels >= 3 &&
         !(suits_winograd(shape) && is_wide && !shape.pool);
}

/// The paired weights lie after the scratch of float32, which holds the image and the gradients.
float* weights_in(float* scratch, const Convolution& shape, Index lanes) {
  return scratch + table<float>().conv_scratch(shape, lanes);
}

Index conv_scratch(const Convolution& shape, Index lanes) {
  const Index weights = pays(shape, lanes) ? shape.window.taps() * shape.filters + floats : 0;
  return table<float>().conv_scratch(shape, lanes) + weights;
}

/// With odd channels a window may start at any element of a line, so each is paired with the next.
/// An odd window then multiplies one element beyond it by zero, which spreads a NaN that far.
void pair_overlapping(const Window& window, const float* slice, Index lanes, float* image) {
  const PaddedImage<float> layout(window);
  const Index run = window.width * layout.pixel;
  for (Index line = 0; line < window.height; ++line) {
    float* to = image + layout.origin + line * layout.line;
    Floats own = load(slice);
    if (window.padding_across > 0) store(pair_vectors(zeros<float>(), own), to - floats);
    for (const float* end = to + run; to != end; to += floats) {
      slice += lanes;
      const Floats next = to + floats == end ? zeros<float>() : load(slice);
      store(pair_vectors(own, next), to);
      own = next;
    }
  }
}

void conv(const Convolution& shape, const float* x, const float* weights, const float* bias,
          float* y, std::uint8_t* routes, float* scratch, Index lanes) {
  if (!pays(shape, lanes))
    return table<float>().conv(shape, x, weights, bias, y, routes, scratch, lanes);
  const Window& window = shape.window;
  const Index filters = shape.filters;
  const Index taps = window.kernel_width * window.channels;
  const Index pairs = divide_up(taps, 2);
  float* paired_weights = weights_in(scratch, shape, lanes);
  for (Index line = 0; line < window.kernel_height; ++line) {
    pair_lines({weights + line * taps * filters, taps, filters, filters},
               paired_weights + line * pairs * filters);
  }

  const bool overlaps = window.channels % 2 == 1;
  Convolution paired = shape;
  if (!overlaps) paired.window.channels /= 2;
  const PaddedImage<float> layout(paired.window);
  const Index step = overlaps ? 2 * floats : floats;
  const Index line_size = window.width * window.channels;
  if (layout.origin > 0) std::fill_n(scratch, layout.size, 0.0F);
  for (Index lane = 0; lane < lanes; lane += floats) {
    if (overlaps) pair_overlapping(window, x + lane, lanes, scratch);
    for (Index line = 0; !overlaps && line < window.height; ++line) {
      pair_lines({x + line * line_size * lanes + lane, line_size, floats, lanes},
                 scratch + layout.origin + line * layout.line);
    }
    convolve_slice<float, true>(
        {.shape = paired,
         .lanes = lanes,
         .line_stride = layout.line,
         .run = pairs * step,
         .tap_step = step,
         .image = scratch,
         .weights = paired_weights,
         .bias = bias,
         .y = y + lane,
         .routes = routes == nullptr ? nullptr : routes + lane * shape.out_size()});
  }
}

/// One filter's gradient at each pixel of a quad.
struct QuadGradient {
  alignas(cache_line) std::array<float, quad_size * floats> pixels{};

  /// Returns their sum.
  HWY_INLINE Floats fill(const Upstream<float>& upstream, const Quad& quad, Index filter) {
    return spread(upstream, quad, filter, pixels.data(), floats);
  }
  HWY_INLINE Floats operator[](int pixel) const { return load(pixels.data() + pixel * floats); }
};

void conv_input_gradient(const Convolution& shape, const float* dy, const std::uint8_t* routes,
                         const float* weights, float* dx, float* scratch, Index lanes) {
  if (!pays(shape, lanes))
    return table<float>().conv_input_gradient(shape, dy, routes, weights, dx, scratch, lanes);
  const Window& window = shape.window;
  const Index filters = shape.filters;
  float* paired_weights = weights_in(scratch, shape, lanes);
  pair_columns({weights, window.taps(), filters, filters}, paired_weights);
  float* gradients = scratch + PaddedImage<float>(window).size;
  for (Index lane = 0; lane < lanes; lane += floats) {
    const Upstream<float> upstream(shape, dy, routes, lane, lanes);
    std::fill(scratch, gradients, 0.0F);
    for (Quads<float> quads(shape); quads.remaining() > 0;) {
      const Quad quad = quads.next();
      float* to = gradients;
      for (Index filter = 0; filter < filters; filter += 2) {
        QuadGradient first;
        QuadGradient second;
        first.fill(upstream, quad, filter);
        if (filter + 1 < filters) second.fill(upstream, quad, filter + 1);
        DUBITO_UNROLL
        for (int i = 0; i < quad_size; ++i, to += floats)
          store(pair_vectors(first[i], second[i]), to);
      }
      scatter_window<float, true>(window, quad, gradients, paired_weights, divide_up(filters, 2),
                                  scratch);
    }
    copy_from_image(window, scratch, dx + lane, lanes);
  }
}

/// As spread_strip in conv_gradients.cc, for two slices.
HWY_NOINLINE void spread_pairs(const std::array<Upstream<float>, 2> slices,
                               const Strip<float>& strip, Index first_filter, Index count,
                               float* gradients, float* bias_total) {
  for (Index filter = first_filter; filter < first_filter + count; ++filter, gradients += floats) {
    float* to = gradients;
    Floats sum = zeros<float>();
    for (const Quad& quad : std::span(strip.quads).first(strip.quad_count)) {
      QuadGradient first;
      QuadGradient second;
      sum = hn::Add(
          sum, hn::Add(first.fill(slices[0], quad, filter), second.fill(slices[1], quad, filter)));
      DUBITO_UNROLL
      for (int i = 0; i < quad_size; ++i, to += count * floats)
        store(pair_neighbours(first[i], second[i]), to);
    }
    bias_total[filter] += lane_sum<float>(sum);
  }
}

/// Two slices go as one, so it needs an even number of them.
void conv_parameter_gradient(const Convolution& shape, const float* x, const float* dy,
                             const std::uint8_t* routes, float* total, float* scratch,
                             Index lanes) {
  if (!pays(shape, lanes) || lanes % (2 * floats) != 0 || follows_routes<float>(shape, 2 * floats))
    return table<float>().conv_parameter_gradient(shape, x, dy, routes, total, scratch, lanes);
  const Window& window = shape.window;
  const PaddedImage<float> layout(window);
  const Index line_size = window.width * window.channels;
  if (layout.origin > 0) std::fill_n(scratch, layout.size, 0.0F);
  Strip<float> strip;
  for (Index lane = 0; lane < lanes; lane += 2 * floats) {
    for (Index line = 0; line < window.height; ++line) {
      pair_columns({x + line * line_size * lanes + lane, line_size, 2 * floats, lanes},
                   scratch + layout.origin + line * layout.line);
    }
    const std::array slices{Upstream<float>(shape, dy, routes, lane, lanes),
                            Upstream<float>(shape, dy, routes, lane + floats, lanes)};
    for (Quads<float> quads(shape); quads.remaining() > 0;) {
      take_strip(quads, strip);
      for_each_block<strip_filters<float>>(shape.filters, [&](Index filter, auto size) HWY_ATTR {
        spread_pairs(slices, strip, filter, size, scratch + layout.size,
                     total + window.taps() * shape.filters);
        correlate_filters<float, decltype(size)::value, true>(shape, strip, scratch,
                                                              total + filter);
      });
    }
  }
}

}  // namespace

void install_paired_conv(Table<float>& table) {
  table.conv = conv;
  table.conv_input_gradient = conv_input_gradient;
  table.conv_parameter_gradient = conv_parameter_gradient;
  table.conv_scratch = conv_scratch;
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
