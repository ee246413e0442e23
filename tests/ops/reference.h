#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/shape.h"
#include "dubito/ops.h"

/// The ops as plain loops over one row, sharing no code with the engine.
namespace dubito::reference {

struct Array {
  Shape shape;
  std::vector<double> values;

  explicit Array(Shape lengths) : shape(std::move(lengths)), values(element_count(shape)) {}

  /// The element at `place`, whose last entries count and wrap around as broadcasting needs.
  [[nodiscard]] double at(const Shape& place) const {
    Index flat = 0;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      flat = flat * shape[i] + place[place.size() - shape.size() + i] % shape[i];
    }
    return values[flat];
  }
};

inline Array tabulate(const Shape& shape, const std::function<double(const Shape&)>& element) {
  Array result(shape);
  Shape place(shape.size());
  for (double& value : result.values) {
    value = element(place);
    for (Index axis = std::ssize(shape) - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) {
      place[axis] = 0;
    }
  }
  return result;
}

inline Array map(Array x, const std::function<double(double)>& function) {
  for (double& value : x.values) value = function(value);
  return x;
}

inline Array zip(const Array& a, const Array& b,
                 const std::function<double(double, double)>& function) {
  const bool a_longer = a.shape.size() > b.shape.size();
  Shape shape = a_longer ? a.shape : b.shape;
  const Shape& shorter = a_longer ? b.shape : a.shape;
  std::transform(shorter.rbegin(), shorter.rend(), shape.rbegin(), shape.rbegin(),
                 [](Index m, Index n) { return std::max(m, n); });
  return tabulate(shape, [&](const Shape& place) { return function(a.at(place), b.at(place)); });
}

using Fold = std::function<double(const std::vector<double>&)>;

/// Keeps the axis, with length 1.
inline Array reduce(const Array& x, Index axis, const Fold& fold) {
  Shape shape = x.shape;
  shape[axis] = 1;
  return tabulate(shape, [&](Shape place) {
    std::vector<double> line;
    for (; place[axis] < x.shape[axis]; ++place[axis]) line.push_back(x.at(place));
    return fold(line);
  });
}

inline double total(const std::vector<double>& line) {
  double sum = 0;
  for (const double value : line) sum += value;
  return sum;
}

inline double average(const std::vector<double>& line) {
  return total(line) / static_cast<double>(line.size());
}

inline double largest(const std::vector<double>& line) { return std::ranges::max(line); }

inline Array product(const Array& x, const Array& matrix) {
  const Index inner = x.shape.back();
  const Index columns = std::ssize(matrix.values) / inner;
  Shape shape = x.shape;
  shape.back() = columns;
  Array result(shape);
  for (Index i = 0; i < std::ssize(result.values); ++i) {
    for (Index k = 0; k < inner; ++k) {
      result.values[i] +=
          x.values[i / columns * inner + k] * matrix.values[k * columns + i % columns];
    }
  }
  return result;
}

inline Array lookup(const Array& table, const Array& index) {
  Array result(concatenated(index.shape, without_first_axis(table.shape)));
  const Index size = std::ssize(table.values) / table.shape[0];
  for (Index i = 0; i < std::ssize(result.values); ++i) {
    result.values[i] = table.values[static_cast<Index>(index.values[i / size]) * size + i % size];
  }
  return result;
}

/// Each output folds term(pixel, tap, channel) over the window's pixels inside the image.
template <class Term>
Array slide(const Array& image, std::array<Index, 2> window, const Sliding& sliding, Index channels,
            const Fold& fold, Term term) {
  const auto length = [&](std::size_t axis) {
    return (image.shape[axis] + 2 * sliding.padding[axis] - window[axis]) / sliding.stride[axis] +
           1;
  };
  return tabulate({length(0), length(1), channels}, [&](const Shape& place) {
    std::vector<double> terms;
    for (Index dy = 0; dy < window[0]; ++dy) {
      for (Index dx = 0; dx < window[1]; ++dx) {
        const Index y = place[0] * sliding.stride[0] + dy - sliding.padding[0];
        const Index x = place[1] * sliding.stride[1] + dx - sliding.padding[1];
        if (y < 0 || x < 0 || y >= image.shape[0] || x >= image.shape[1]) continue;
        terms.push_back(
            term((y * image.shape[1] + x) * image.shape[2], dy * window[1] + dx, place[2]));
      }
    }
    return fold(terms);
  });
}

inline Array convolve(const Array& image, const Array& filters, const Sliding& sliding) {
  const Index channels = filters.shape[2];
  const Index count = filters.shape[3];
  return slide(image, {filters.shape[0], filters.shape[1]}, sliding, count, total,
               [&](Index pixel, Index tap, Index filter) {
                 double sum = 0;
                 for (Index c = 0; c < channels; ++c) {
                   sum += image.values[pixel + c] *
                          filters.values[(tap * channels + c) * count + filter];
                 }
                 return sum;
               });
}

inline Array pool(const Array& image, std::array<Index, 2> window, const Sliding& sliding,
                  const Fold& fold) {
  return slide(image, window, sliding, image.shape[2], fold,
               [&](Index pixel, Index /*tap*/, Index c) { return image.values[pixel + c]; });
}

}  // namespace dubito::reference
