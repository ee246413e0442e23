// The numbers of the fields are those of onnx.proto. Subgraphs are never opened, so nothing nests.

#include "onnx/file/file.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "onnx/file/wire.h"

namespace dubito::onnx {
namespace {

namespace model {
enum : std::uint32_t { graph = 7, opset = 8 };
}
namespace opset {
enum : std::uint32_t { domain = 1, version = 2 };
}
namespace graph {
enum : std::uint32_t { node = 1, initializer = 5, input = 11, output = 12 };
}
namespace node {
enum : std::uint32_t { input = 1, output = 2, name = 3, op = 4, attribute = 5, domain = 7 };
}
namespace attribute {
enum : std::uint32_t { name = 1, real = 2, whole = 3, text = 4, tensor = 5, reals = 7, wholes = 8 };
}
namespace value_info {
enum : std::uint32_t { name = 1, type = 2 };
}
constexpr std::uint32_t tensor_name = 8;
constexpr std::uint32_t element_type = 1;

template <class T>
void append(std::vector<T>& list, T item, std::size_t most, std::string_view what) {
  if (list.size() == most) fail("it has more than {} {}.", most, what);
  list.push_back(std::move(item));
}

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

Attribute read_attribute(std::string_view message) {
  Attribute result;
  const auto take = [&](auto number) {
    append(result.numbers, static_cast<double>(number), longest_list, "numbers in an attribute");
  };
  for (Reader reader = reader_of(message); reader.next();) {
    switch (reader.tag_and_type()) {
      case field(attribute::real, Wire::fixed32):
      case field(attribute::reals, Wire::fixed32):
      case field(attribute::reals):
        read_floats(reader, take);
        break;
      case field(attribute::whole, Wire::varint):
      case field(attribute::wholes, Wire::varint):
      case field(attribute::wholes):
        read_integers(reader, take);
        break;
      case field(attribute::text):
        result.text = read_bytes(reader);
        break;
      case field(attribute::tensor):
        result.tensor = read_bytes(reader);
        break;
      default:
        reader.skip();
    }
  }
  return result;
}

FileNode read_node(std::string_view message) {
  FileNode result;
  const std::string_view domain = bytes_field(message, node::domain);
  const std::string_view op = bytes_field(message, node::op);
  result.op = is_standard(domain) ? std::string(op) : fmt::format("{}.{}", domain, op);
  result.name = bytes_field(message, node::name);
  for_each_field(message, node::input, [&](std::string_view name) {
    append(result.inputs, name, longest_list, "inputs to a node");
  });
  for_each_field(message, node::output, [&](std::string_view name) {
    append(result.outputs, name, longest_list, "outputs of a node");
  });
  for_each_field(message, node::attribute, [&](std::string_view bytes) {
    result.attributes[bytes_field(bytes, attribute::name)] = read_attribute(bytes);
  });
  return result;
}

std::string_view tensor_type_of(std::string_view info) {
  constexpr std::uint32_t tensor_type = 1;
  return bytes_field(bytes_field(info, value_info::type), tensor_type);
}

OpenShape read_shape(std::string_view tensor) {
  constexpr std::uint32_t shape = 2;
  constexpr std::uint32_t dimension = 1;
  constexpr std::uint32_t dimension_value = 1;
  OpenShape lengths;
  for_each_field(bytes_field(tensor, shape), dimension, [&](std::string_view bytes) {
    const Index length = integer_field(bytes, dimension_value);
    append(lengths, length > 0 ? std::optional(length) : std::nullopt, most_axes, "input axes");
  });
  return lengths;
}

/// The graph's only input, or its only output. Old files list their weights as inputs too.
std::string_view only_end(std::string_view message, std::uint32_t number, const File& file) {
  const char* const what = number == graph::input ? "input" : "output";
  std::vector<std::string> names;
  std::string_view found;
  for_each_field(message, number, [&](std::string_view info) {
    const std::string_view name = bytes_field(info, value_info::name);
    if (number == graph::input && file.initializers.contains(name)) return;
    append(names, std::string(name), longest_list, "inputs or outputs");
    found = info;
  });
  if (names.empty()) fail("its graph has no {}.", what);
  if (names.size() > 1) {
    fail("its graph has {}, {}, but must have one. Export a module that {} one tensor.",
         counted(std::ssize(names), what), quoted_list(names),
         number == graph::input ? "takes" : "returns");
  }
  return found;
}

void drop_unused_nodes(File& file) {
  std::set<std::string_view> wanted{file.output};
  std::vector<FileNode> used;
  for (FileNode& node : std::views::reverse(file.nodes)) {
    const auto is_wanted = [&](auto name) { return !name.empty() && wanted.contains(name); };
    if (std::ranges::none_of(node.outputs, is_wanted)) continue;
    wanted.insert(node.inputs.begin(), node.inputs.end());
    used.push_back(std::move(node));
  }
  std::ranges::reverse(used);
  file.nodes = std::move(used);
}

}  // namespace

File parse_file(std::string_view bytes) try {
  File file;
  for_each_field(bytes, model::opset, [&](std::string_view set) {
    if (is_standard(bytes_field(set, opset::domain))) {
      file.opset = integer_field(set, opset::version);
    }
  });
  const std::string_view message = bytes_field(bytes, model::graph);
  if (message.empty()) fail("it is not an ONNX model: it has no graph.");
  for_each_field(message, graph::node, [&](std::string_view node) {
    append(file.nodes, read_node(node), most_nodes, "nodes");
  });
  for_each_field(message, graph::initializer, [&](std::string_view tensor) {
    file.initializers[bytes_field(tensor, tensor_name)] = tensor;
  });
  const std::string_view input = only_end(message, graph::input, file);
  file.input = bytes_field(input, value_info::name);
  file.input_shape = read_shape(tensor_type_of(input));
  file.input_type = integer_field(tensor_type_of(input), element_type);
  file.output = bytes_field(only_end(message, graph::output, file), value_info::name);
  drop_unused_nodes(file);
  return file;
} catch (const protozero::exception&) {
  fail("it is not an ONNX model, or is cut short. From PyTorch, write one with torch.onnx.export.");
}

}  // namespace dubito::onnx
