#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

/// The parts of an ONNX file that the importer reads. Tensors stay encoded, as views of its bytes.
namespace dubito::onnx {

inline constexpr std::size_t most_nodes = 20'000;
inline constexpr std::size_t most_axes = 8;
inline constexpr std::size_t longest_list = 4'096;  ///< Of a node's inputs, or of an attribute.

struct Attribute {
  std::vector<double> numbers;
  std::string_view text;
  std::optional<std::string_view> tensor;
};

struct FileNode {
  std::string op;  ///< After its domain and a dot, if that is not the standard one.
  std::string_view name;
  std::vector<std::string_view> inputs;  ///< One that is left out has an empty name.
  std::vector<std::string_view> outputs;
  std::map<std::string_view, Attribute> attributes;
};

/// A length is unset if the file leaves it open.
using OpenShape = std::vector<std::optional<Index>>;

struct File {
  Index opset = 0;
  std::vector<FileNode> nodes;  ///< Those that the output depends on, in order.
  std::map<std::string_view, std::string_view> initializers;
  std::string_view input;
  OpenShape input_shape;  ///< With its batch axis.
  Index input_type = 0;
  std::string_view output;
};

/// Throws InputError unless the bytes are a model with one input and one output.
File parse_file(std::string_view bytes);

}  // namespace dubito::onnx
