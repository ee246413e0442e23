#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

/// The parts of an ONNX file that the importer reads. Tensors stay encoded, as views of its bytes.
namespace dubito::onnx {

inline constexpr std::size_t most_nodes = 200'000;
inline constexpr std::size_t most_axes = 8;
inline constexpr std::size_t longest_list = 4'096;  ///< Of a node's inputs, or of an attribute.

struct Graph;

struct Attribute {
  std::vector<double> numbers;
  std::string_view text;
  std::vector<std::string_view> texts;
  std::optional<std::string_view> tensor;
  std::shared_ptr<const Graph> graph;
};

struct FileNode {
  std::string op;  ///< After its domain and a dot, if that is not the standard one.
  std::string_view name;
  std::vector<std::string_view> inputs;  ///< One that is left out has an empty name.
  std::vector<std::string_view> outputs;
  std::map<std::string_view, Attribute> attributes;
  std::vector<std::string_view> captured;  ///< Every name that its subgraphs read.
  std::string_view scopes;  ///< The modules around it, as PyTorch's newer exporter lists them.
};

/// A length is unset if the file leaves it open.
using OpenShape = std::vector<std::optional<Index>>;

struct DeclaredInput {
  std::string_view name;
  OpenShape shape;  ///< With its batch axis.
  Index type = 0;
};

struct Graph {
  std::vector<FileNode> nodes;  ///< Those that the outputs depend on, in order.
  std::map<std::string_view, std::string_view> initializers;
  std::vector<DeclaredInput> inputs;
  std::vector<std::string_view> outputs;
};

/// Its graph has one output, and the inputs that that depends on.
struct File : Graph {
  Index opset = 0;
};

/// Takes the output of that name. With none, it takes one named "logits", or else the first. Throws
/// InputError unless the bytes are a model with such an output.
File parse_file(std::string_view bytes, std::string_view output = "");

}  // namespace dubito::onnx
