#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "core/shape.h"

/// What export_networks.py and export_architectures.py wrote.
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

/// Three rows of 7, 4 and 2 tokens, padded with zeros.
inline Data exported_tokens() {
  constexpr std::array lengths{7, 4, 2};
  std::vector<float> ids;
  std::vector<float> mask;
  for (int i = 0; i < 21; ++i) {
    mask.push_back(i % 7 < lengths.at(i / 7) ? 1 : 0);
    ids.push_back(mask.back() * static_cast<float>(1 + i * i % 19));
  }
  return {{"input_ids", Tensor({3, 7}, ids)}, {"attention_mask", Tensor({3, 7}, mask)}};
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
