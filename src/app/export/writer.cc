// The field numbers are those of onnx.proto.

#include "app/export/writer.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "core/fail.h"
#include "core/text.h"

namespace dubito::exported {
namespace {

using Message = protozero::pbf_writer;

constexpr const char* ml_domain = "ai.onnx.ml";

std::string message_of(const std::function<void(Message&)>& fill) {
  std::string bytes;
  Message message(bytes);
  fill(message);
  return bytes;
}

void require_room(std::size_t bytes) {
  if (bytes >= std::size_t{1} << 31U)
    fail("the network takes over the 2 GB that an ONNX file can hold. Ask for fewer --draws.");
}

std::string tensor_proto(const Shape& shape, Scalar type, std::span<const std::byte> bytes) {
  require_room(bytes.size());
  return message_of([&](Message& tensor) {
    for (const Index length : shape) tensor.add_int64(1, length);
    tensor.add_int32(2, static_cast<int>(type));
    if (type != Scalar::text)
      tensor.add_bytes(9, reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
}

template <class T>
std::string converted_proto(const Tensor& tensor, Scalar type) {
  std::vector<T> values(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) values[i] = static_cast<T>(tensor[i]);
  return tensor_proto(tensor.shape(), type, std::as_bytes(std::span(values)));
}

std::string shape_proto(const Shape& shape) {
  return message_of([&](Message& axes) {
    for (const Index length : shape) {
      Message axis(axes, 1);
      if (length >= 0) {
        axis.add_int64(1, length);
      } else {
        axis.add_string(2, length == any_rows ? "rows" : "steps");
      }
    }
  });
}

/// A subgraph may leave its shapes out.
std::string value_info(const std::string& name, Scalar type, const Shape* shape = nullptr,
                       const std::string& description = "") {
  return message_of([&](Message& info) {
    info.add_string(1, name);
    if (!description.empty()) info.add_string(3, description);
    Message kind(info, 2);
    Message tensor(kind, 1);
    tensor.add_int32(1, static_cast<int>(type));
    if (shape != nullptr) tensor.add_message(2, shape_proto(*shape));
  });
}

std::string attribute_proto(const NodeAttribute& attribute) {
  return message_of([&](Message& out) {
    out.add_string(1, attribute.name);
    if (const auto* integer = std::get_if<Index>(&attribute.value)) {
      out.add_int32(20, 2);
      out.add_int64(3, *integer);
    } else if (const auto* integers = std::get_if<std::vector<Index>>(&attribute.value)) {
      out.add_int32(20, 7);
      for (const Index each : *integers) out.add_int64(8, each);
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute.value)) {
      out.add_int32(20, 8);
      for (const std::string& each : *texts) out.add_string(9, each);
    } else {
      out.add_int32(20, 5);
      out.add_message(6, std::get<Subgraph>(attribute.value).bytes);
    }
  });
}

void add_identity(Message& graph, const std::string& from, const std::string& to) {
  Message node(graph, 1);
  node.add_string(1, from);
  node.add_string(2, to);
  node.add_string(4, "Identity");
}

}  // namespace

Wire Writer::fresh(Scalar type) { return {*this, fmt::format("dubito/{}", wires_++), type}; }

Wire Writer::input(const std::string& name, Scalar type, const Shape& shape,
                   const std::string& description) {
  return inputs_.emplace_back(Port{name, fresh(type), shape, description}).wire;
}

void Writer::output(const std::string& name, const Wire& wire, const Shape& shape) {
  if (std::ranges::count(outputs_, name, &Port::name) > 0)
    fail("two of the model's columns are named {}, but ONNX's outputs must differ.",
         in_quotes(name));
  outputs_.push_back({name, wire, shape});
}

Wire Writer::initialiser(std::string tensor, Scalar type) {
  const auto [entry, is_new] = constants_.try_emplace(std::move(tensor));
  if (is_new) {
    require_room(constant_bytes_ += entry->first.size());
    entry->second = fresh(type);
    in_order_.push_back(&*entry);
  }
  return entry->second;
}

Wire Writer::constant(const Tensor& tensor, Scalar type) {
  return initialiser(type == Scalar::float32   ? converted_proto<float>(tensor, type)
                     : type == Scalar::float64 ? converted_proto<double>(tensor, type)
                     : type == Scalar::truth   ? converted_proto<std::uint8_t>(tensor, type)
                                               : converted_proto<std::int64_t>(tensor, type),
                     type);
}

Wire Writer::numbers(std::vector<double> values, Scalar type) {
  const Index count = std::ssize(values);
  return constant(Tensor({count}, std::move(values)), type);
}

Wire Writer::integers(const std::vector<Index>& values) {
  return initialiser(
      tensor_proto({std::ssize(values)}, Scalar::int64, std::as_bytes(std::span(values))),
      Scalar::int64);
}

Wire Writer::texts(std::span<const std::string> values) {
  std::string bytes = tensor_proto({std::ssize(values)}, Scalar::text, {});
  for (const std::string& value : values) Message(bytes).add_string(6, value);
  return initialiser(std::move(bytes), Scalar::text);
}

Wire Writer::scalar(double value, Scalar type) {
  return constant(Tensor({}, std::vector{value}), type);
}

Wires Writer::node(std::string_view op, const Wires& inputs, std::span<const Scalar> types,
                   const NodeAttributes& attributes) {
  Message graph(open_graphs_.back());
  Message node(graph, 1);
  for (const Wire& input : inputs) node.add_string(1, *read_.insert(input.name).first);
  Wires outputs;
  for (const Scalar type : types) node.add_string(2, outputs.emplace_back(fresh(type)).name);
  node.add_string(4, op.data(), op.size());
  for (const NodeAttribute& attribute : attributes) node.add_message(5, attribute_proto(attribute));
  if (op == "LabelEncoder") {
    node.add_string(7, ml_domain);
    encodes_labels_ = true;
  }
  return outputs;
}

Subgraph Writer::subgraph(std::span<const Scalar> types,
                          const std::function<Wires(const Wires&)>& body, Index scalars) {
  Wires inputs;
  for (const Scalar type : types) inputs.push_back(fresh(type));
  open_graphs_.emplace_back();
  const Wires results = body(inputs);
  Subgraph made{std::move(open_graphs_.back()), {}};
  open_graphs_.pop_back();

  Message graph(made.bytes);
  graph.add_string(2, "body");
  const Shape no_axes;
  for (const Wire& input : inputs)
    graph.add_message(11, value_info(input.name, input.type, scalars-- > 0 ? &no_axes : nullptr));
  for (const Wire& result : results) {
    const Wire own = fresh(result.type);  // An output must be made within the graph.
    add_identity(graph, *read_.insert(result.name).first, own.name);
    graph.add_message(12, value_info(own.name, own.type));
    made.types.push_back(own.type);
  }
  return made;
}

std::string Writer::finish(const std::map<std::string, std::string>& metadata,
                           std::vector<std::string>& warnings) && {
  std::set<std::string> taken;
  for (const Port& port : outputs_) taken.insert(port.name);
  std::string bytes;
  Message graph(bytes);
  graph.add_string(2, "dubito");
  for (const auto& [wanted, wire, shape, description] : inputs_) {
    std::string name = wanted;
    while (name.empty() || !taken.insert(name).second) name += "_input";
    if (name != wanted) {
      warnings.push_back(fmt::format("the input {} is named {}, since its own name is taken.",
                                     in_quotes(wanted), in_quotes(name)));
    }
    graph.add_message(11, value_info(name, wire.type, &shape, description));
    add_identity(graph, name, wire.name);
  }
  bytes += open_graphs_.front();
  for (const Port& port : outputs_) {
    add_identity(graph, *read_.insert(port.wire.name).first, port.name);
    graph.add_message(12, value_info(port.name, port.wire.type, &port.shape));
  }
  for (const auto* constant : in_order_) {
    if (!read_.contains(constant->second.name)) continue;
    std::string tensor = constant->first;
    Message(tensor).add_string(8, constant->second.name);
    graph.add_message(5, tensor);
  }
  constants_.clear();
  require_room(bytes.size() + (1U << 16U));

  return message_of([&](Message& model) {
    const auto import_opset = [&](const char* domain, Index version) {
      Message opset(model, 8);
      opset.add_string(1, domain);
      opset.add_int64(2, version);
    };
    model.add_int64(1, 8);  // The version of the format.
    model.add_string(2, "dubito");
    model.add_string(3, DUBITO_VERSION);
    import_opset("", 18);
    if (encodes_labels_) import_opset(ml_domain, 3);
    for (const auto& [key, value] : metadata) {
      Message entry(model, 14);
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
    model.add_message(7, bytes);
  });
}

}  // namespace dubito::exported
