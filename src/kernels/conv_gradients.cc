// The gradients of a convolution, through its ReLU and pooling.

#define HWY_TARGET_INCLUDE "kernels/conv_gradients.cc"
#include "kernels/each_target.h"
// Read again for each target:
#include "kernels/blocks/conv_gradients-inl.h"
#include "kernels/routed-inl.h"
#include "kernels/transpose-inl.h"
#include "kernels/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {
namespace {

template <class T>
void conv_input_gradient(const Convolution& shape, const T* dy, const std::uint8_t* routes,
                         const T* weights, T* dx, T* scratch, Index lanes) {
  if (suits_winograd(shape))
    return Winograd<T>(shape, lanes).input_gradient(dy, routes, weights, dx, scratch);
  const Window& window = shape.window;
  const PaddedImage<T> layout(window);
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
      scatter_window(window, quad, gradients, weights, filters, scratch);
    }
    copy_from_image(window, scratch, dx + lane, lanes);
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
  if (follows_routes<T>(shape))
    return routed_parameter_gradient(shape, x, dy, routes, total, scratch, lanes);
  if (suits_winograd(shape))
    return Winograd<T>(shape, lanes).parameter_gradient(x, dy, routes, total, scratch);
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
  if (lanes == 1) return table<T>().conv_lines_scratch(shape);
  const Index quads = std::max(shape.filters, strip_quads<T> * strip_filters<T>);
  Index size = PaddedImage<T>(shape.window).size + quads * quad_size * width<T>;
  if (suits_winograd(shape)) size = std::max(size, Winograd<T>(shape, lanes).scratch());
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
