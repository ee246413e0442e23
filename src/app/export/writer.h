#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "dubito/tensor.h"

/// Writing ONNX files.
namespace dubito::exported {

/// TensorProto.DataType, by ONNX's own numbers.
enum class Scalar : std::uint8_t { float32 = 1, int64 = 7, text = 8, truth = 9, float64 = 11 };

class Writer;

/// A tensor in the file that is being written.
struct Wire {
  /// A bare number, so that numbers mix freely with wires. It takes the type of what it meets.
  Wire(double bare = 0) : number(bare) {}  // NOLINT(google-explicit-constructor)
  Wire(Writer& owner, std::string own_name, Scalar own_type)
      : writer(&owner), name(std::move(own_name)), type(own_type) {}

  Writer* writer = nullptr;
  std::string name;
  Scalar type = Scalar::float64;
  double number = 0;
};

using Wires = std::vector<Wire>;

/// A GraphProto within a node, and the types of its outputs.
struct Subgraph {
  std::string bytes;
  std::vector<Scalar> types;
};

struct NodeAttribute {
  const char* name;
  std::variant<Index, std::vector<Index>, std::vector<std::string>, Subgraph> value;
};

using NodeAttributes = std::vector<NodeAttribute>;

/// Lengths of an input or output that the caller chooses.
inline constexpr Index any_rows = -1;
inline constexpr Index any_steps = -2;

/// Collects the nodes of one model, in opset 18.
class Writer {
 public:
  Wire input(const std::string& name, Scalar type, const Shape& shape,
             const std::string& description = "");
  void output(const std::string& name, const Wire& wire, const Shape& shape);

  /// Equal constants are stored once. A tensor is converted to `type`, which is a float.
  Wire constant(const Tensor& tensor, Scalar type);
  Wire numbers(std::vector<double> values, Scalar type = Scalar::float64);
  Wire integers(const std::vector<Index>& values);
  Wire texts(std::span<const std::string> values);
  Wire scalar(double value, Scalar type);

  /// Adds a node to the graph that is open, with an output of each of the `types`.
  Wires node(std::string_view op, const Wires& inputs, std::span<const Scalar> types,
             const NodeAttributes& attributes = {});

  /// The nodes that `body` adds, as a graph with inputs of those types. It sees all earlier wires.
  /// The first few inputs may be declared as `scalars`, and the others have any shape.
  Subgraph subgraph(std::span<const Scalar> types, const std::function<Wires(const Wires&)>& body,
                    Index scalars = 0);

  /// The whole file. An input that has an output's name gets another, with a warning.
  std::string finish(const std::map<std::string, std::string>& metadata,
                     std::vector<std::string>& warnings) &&;

 private:
  struct Port {
    std::string name;
    Wire wire;
    Shape shape;
    std::string description{};
  };

  Wire fresh(Scalar type);
  Wire initialiser(std::string tensor, Scalar type);

  std::vector<std::string> open_graphs_{1};          ///< The nodes of each, the outermost first.
  std::unordered_map<std::string, Wire> constants_;  ///< By their TensorProto, less its name.
  std::vector<const std::pair<const std::string, Wire>*> in_order_;
  std::unordered_set<std::string> read_;  ///< The wires that a node takes.
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::size_t constant_bytes_ = 0;
  Index wires_ = 0;
  bool encodes_labels_ = false;
};

}  // namespace dubito::exported
