#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "core/shape.h"

/// What export_networks.py wrote.
namespace dubito {

inline std::filesystem::path exported(const std::string& name) {
  return std::filesystem::path(__FILE__).parent_path() / "networks" / name;
}

/// The three rows that ONNX Runtime was given.
inline Tensor exported_inputs(const Shape& row) {
  std::vector<float> values(3 * element_count(row));
  for (Index i = 0; i < std::ssize(values); ++i) {
    values[i] = static_cast<float>(static_cast<double>(i * i % 251) / 62.5 - 2);
  }
  return {concatenated({3}, row), std::move(values)};
}

inline std::vector<double> exported_answers(const std::string& network) {
  std::ifstream file(exported(network + ".txt"));
  return {std::istream_iterator<double>(file), {}};
}

inline Tensor with_channels_last(const Tensor& images) {
  const Shape& shape = images.shape();
  const Index channels = shape[1];
  const Index pixels = shape[2] * shape[3];
  std::vector<float> values(images.size());
  for (Index i = 0; i < images.size(); ++i) {
    const Index first = i - i % (channels * pixels);
    values[first + i % pixels * channels + i / pixels % channels] = images.values<float>()[i];
  }
  return {{shape[0], shape[2], shape[3], channels}, std::move(values)};
}

}  // namespace dubito
