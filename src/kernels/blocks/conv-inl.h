// A slice's convolution, quad by quad, with ReLU and pooling done in registers.

#if defined(DUBITO_KERNELS_BLOCKS_CONV_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DUBITO_KERNELS_BLOCKS_CONV_INL_H
#undef DUBITO_KERNELS_BLOCKS_CONV_INL_H
#else
#define DUBITO_KERNELS_BLOCKS_CONV_INL_H
#endif

#include "kernels/conv-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dubito::kernels::HWY_NAMESPACE {

/// One slice's convolution.
template <class T>
struct Forward {
  Convolution shape;
  Index lanes;
  Index line_stride;
  Index run;                  ///< Of a line of a window, in the image.
  Index tap_step = width<T>;  ///< Along it. Only pairs may have another.
  const T* image;
  const T* weights;
  const T* bias;
  T* y;
  std::uint8_t* routes;
};

template <class T, int filters>
HWY_INLINE void finish_pooled(const Forward<T>& pass, const Block<T, filters, quad_size>& sums,
                              Index output) {
  const Index lanes = pass.lanes;
  const bool has_relu = pass.shape.relu;
  T* y = pass.y + output * lanes;
  std::uint8_t* routes = pass.routes;
  DUBITO_UNROLL
  for (int filter = 0; filter < filters; ++filter) {
    const auto [best, route] = largest_of<T>(sums[filter]);
    store(has_relu ? relu(best) : best, y + filter * lanes);
    if (routes == nullptr) continue;
    store_route<T>(route, best, has_relu, routes + (output + filter) * width<T>);
  }
}

template <class T, int filters>
HWY_INLINE void finish_unpooled(const Forward<T>& pass, const Block<T, filters, quad_size>& sums,
                                Index output, Index pixels) {
  const Index lanes = pass.lanes;
  const bool has_relu = pass.shape.relu;
  DUBITO_UNROLL
  for (int pixel = 0; pixel < quad_size; ++pixel) {
    if (pixel >= pixels) continue;
    T* y = pass.y + (output + pixel * pass.shape.filters) * lanes;
    DUBITO_UNROLL
    for (int filter = 0; filter < filters; ++filter) {
      store(has_relu ? relu(sums[filter][pixel]) : sums[filter][pixel], y + filter * lanes);
    }
  }
}

template <class T, int filters, bool paired>
HWY_NOINLINE void convolve_quad(const Forward<T>& pass, const Quad& quad, Index first_filter) {
  Block<T, filters, quad_size> sums;
  fill_rows<T, filters, quad_size>(sums, pass.bias == nullptr ? nullptr : pass.bias + first_filter);
  const Window& window = pass.shape.window;
  const Index run = pass.run;
  const Index step = paired ? pass.tap_step : width<T>;
  const Index weight_stride = pass.shape.filters;
  const std::array<Index, quad_size> windows = quad.windows;
  const T* weights = pass.weights + first_filter;
  for (Index line = 0; line < window.kernel_height; ++line) {
    const T* tap = pass.image + line * pass.line_stride;
    for (const T* end = tap + run; tap != end; tap += step, weights += weight_stride) {
      add_outer_product<T, filters, quad_size, paired>(
          sums, [&](int filter) HWY_ATTR { return splat(weights[filter]); },
          [&](int pixel) HWY_ATTR { return load(tap + windows[pixel]); });
    }
  }
  if (pass.shape.pool) {
    finish_pooled<T, filters>(pass, sums, quad.output + first_filter);
  } else {
    finish_unpooled<T, filters>(pass, sums, quad.output + first_filter, quad.pixels);
  }
}

/// Without pooling, the routes can be read off the result.
template <class T>
void record_relu(const Forward<T>& pass, const Quad& quad) {
  const Index end = quad.output + quad.pixels * pass.shape.filters;
  for (Index output = quad.output; output < end; ++output) {
    store_route<T>(route_to<T>(0), load(pass.y + output * pass.lanes), true,
                   pass.routes + output * width<T>);
  }
}

template <class T, bool paired = false>
HWY_INLINE void convolve_slice(const Forward<T>& pass) {
  const Convolution& shape = pass.shape;
  const bool relu_routes = pass.routes != nullptr && shape.relu && !shape.pool;
  for (Quads<T> quads(shape); quads.remaining() > 0;) {
    const Quad quad = quads.next();
    for_each_block<quad_rows<T>>(shape.filters, [&](Index filter, auto size) HWY_ATTR {
      convolve_quad<T, decltype(size)::value, paired>(pass, quad, filter);
    });
    if (relu_routes) record_relu(pass, quad);
  }
}

}  // namespace dubito::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
