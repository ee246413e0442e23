#include "criticism/chains/autocovariance.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

namespace dubito {
namespace {

using Signal = std::vector<std::complex<double>>;

/// Stockham's form of the fast Fourier transform, for a power of two.
void fourier_transform(Signal& signal) {
  const std::size_t half = signal.size() / 2;
  Signal next(signal.size());
  for (std::size_t stride = 1; stride <= half; stride *= 2) {
    for (std::size_t first = 0; first < half; first += stride) {
      const std::complex<double> twiddle = std::polar(
          1.0, -std::numbers::pi * static_cast<double>(first) / static_cast<double>(half));
      for (std::size_t i = first; i < first + stride; ++i) {
        next[first + i] = signal[i] + signal[i + half];
        next[first + i + stride] = (signal[i] - signal[i + half]) * twiddle;
      }
    }
    signal.swap(next);
  }
}

}  // namespace

// The transform of the power spectrum, with enough zeros that no product wraps around.
std::vector<double> lagged_products(std::span<const double> sequences, Index length) {
  const std::size_t size = std::bit_ceil(2 * static_cast<std::size_t>(length));
  Signal power(size);
  for (auto start = sequences.begin(); start != sequences.end(); start += length) {
    Signal signal(size);
    std::copy_n(start, length, signal.begin());
    fourier_transform(signal);
    for (std::size_t i = 0; i < size; ++i) power[i] += std::norm(signal[i]);
  }
  fourier_transform(power);
  std::vector<double> products(length);
  for (Index lag = 0; lag < length; ++lag) {
    products[lag] = power[lag].real() / static_cast<double>(size);
  }
  return products;
}

}  // namespace dubito
