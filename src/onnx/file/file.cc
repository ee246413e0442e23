// The numbers of the fields are those of onnx.proto.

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
enum : std::uint32_t {
  input = 1,
  output = 2,
  name = 3,
  op = 4,
  attribute = 5,
  domain = 7,
  note = 9
};
}
namespace attribute {
enum : std::uint32_t {
  name = 1,
  real = 2,
  whole = 3,
  text = 4,
  tensor = 5,
  graph = 6,
  reals = 7,
  wholes = 8,
  texts = 9
};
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

Graph read_graph(std::string_view message, int depth);

Attribute read_attribute(std::string_view message, int depth) {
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
      case field(attribute::texts):
        append(result.texts, read_bytes(reader), longest_list, "texts in an attribute");
        break;
      case field(attribute::graph):
        result.graph = std::make_shared<const Graph>(read_graph(read_bytes(reader), depth + 1));
        break;
      default:
        reader.skip();
    }
  }
  return result;
}

FileNode read_node(std::string_view message, int depth) {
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
    result.attributes[bytes_field(bytes, attribute::name)] = read_attribute(bytes, depth);
  });
  for_each_field(message, node::note, [&](std::string_view entry) {
    if (bytes_field(entry, 1) == "pkg.torch.onnx.name_scopes")
      result.scopes = bytes_field(entry, 2);
  });
  for (const auto& [name, value] : result.attributes) {
    if (!value.graph) continue;
    std::vector<std::string_view>& read = result.captured;
    read.insert(read.end(), value.graph->outputs.begin(), value.graph->outputs.end());
    for (const FileNode& inner : value.graph->nodes) {
      read.insert(read.end(), inner.inputs.begin(), inner.inputs.end());
      read.insert(read.end(), inner.captured.begin(), inner.captured.end());
    }
  }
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

Graph read_graph(std::string_view message, int depth) {
  constexpr int deepest = 8;
  if (depth > deepest) fail("its subgraphs are nested more than {} deep.", deepest);
  Graph result;
  for_each_field(message, graph::node, [&](std::string_view node) {
    append(result.nodes, read_node(node, depth), most_nodes, "nodes");
  });
  for_each_field(message, graph::initializer, [&](std::string_view tensor) {
    result.initializers[bytes_field(tensor, tensor_name)] = tensor;
  });
  for_each_field(message, graph::input, [&](std::string_view info) {
    const std::string_view name = bytes_field(info, value_info::name);
    if (result.initializers.contains(name)) return;  // Old files list their weights as inputs too.
    const std::string_view type = tensor_type_of(info);
    append(result.inputs, {name, read_shape(type), integer_field(type, element_type)}, longest_list,
           "inputs");
  });
  for_each_field(message, graph::output, [&](std::string_view info) {
    append(result.outputs, bytes_field(info, value_info::name), longest_list, "outputs");
  });
  return result;
}

void keep_output(File& file, std::string_view name) {
  if (file.outputs.empty()) fail("its graph has no output.");
  const auto found = std::ranges::find(file.outputs, name.empty() ? "logits" : name);
  if (found == file.outputs.end() && !name.empty()) {
    fail("it has no output {}, but only {}.", in_quotes(name),
         quoted_list(std::vector<std::string>(file.outputs.begin(), file.outputs.end())));
  }
  file.outputs = {found == file.outputs.end() ? file.outputs.front() : *found};

  std::set<std::string_view> wanted{file.outputs[0]};
  std::vector<FileNode> used;
  for (FileNode& node : std::views::reverse(file.nodes)) {
    for (std::string_view& output : node.outputs) {
      if (!wanted.contains(output)) output = {};
    }
    if (std::ranges::all_of(node.outputs, &std::string_view::empty)) continue;
    wanted.insert(node.inputs.begin(), node.inputs.end());
    wanted.insert(node.captured.begin(), node.captured.end());
    used.push_back(std::move(node));
  }
  std::ranges::reverse(used);
  file.nodes = std::move(used);
  if (file.inputs.empty()) fail("its graph has no input.");
  std::erase_if(file.inputs, [&](const auto& input) { return !wanted.contains(input.name); });
  if (file.inputs.empty()) fail("its output does not depend on its input.");
}

}  // namespace

File parse_file(std::string_view bytes, std::string_view output) try {
  const std::string_view message = bytes_field(bytes, model::graph);
  if (message.empty()) fail("it is not an ONNX model: it has no graph.");
  File file{read_graph(message, 0)};
  for_each_field(bytes, model::opset, [&](std::string_view set) {
    if (is_standard(bytes_field(set, opset::domain))) {
      file.opset = integer_field(set, opset::version);
    }
  });
  keep_output(file, output);
  return file;
} catch (const protozero::exception&) {
  fail("it is not an ONNX model, or is cut short. From PyTorch, write one with torch.onnx.export.");
}

}  // namespace dubito::onnx
